#include "lam.h"

double difference(struct lambda_exp *function);
