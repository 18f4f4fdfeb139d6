#include "habits.h"

int calls;
int table[4] = {1, 2, 3, 4};
const int squares[2][3] = {{0, 1, 4}, {9, 16, 25}};
const char motto[] = "no length";
struct cat cats[2];

int first_number(pet any) { return any.cat->lives; }
