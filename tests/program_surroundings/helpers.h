/* What main.lam needs from C to set up its surroundings. */
#include "lam.h"

void print_in_c(ptroff n);
void write_file_in_c(void);
void close_output(void);
void close_reader_of_output(void);
void make_non_blocking(ptroff descriptor);
void interrupt_often(void);
void exit_without_flushing(void);
void exit_in_c(void);
void start_printing_thread(ptroff lines);
void join_printing_thread(void);
/* -1 for none. */
ptroff limit_in_mock_folders(void);
