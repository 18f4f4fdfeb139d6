#include "../c_import_data/data.c"
