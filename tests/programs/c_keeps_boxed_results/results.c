#include "results.h"

double difference(struct lambda_exp *function) {
    double *(*call)(void *, double *) = (double *(*)(void *, double *))function->fnc;
    double *first = call(function->closure, &(double){7});
    double *second = call(function->closure, &(double){3});
    return *first - *second;
}
