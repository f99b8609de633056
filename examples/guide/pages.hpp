#pragma once

/// Each runs the snippets of one page of the manual.
void operations_page();
void networks_page();
void loops_page();
void data_page();
void gradients_page();
