/* The floor for hello.lam: the cost of starting any process. */
int main(void) { return 0; }
