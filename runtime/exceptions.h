/* What is known of a raise, in words. */
#ifndef LAM_EXCEPTIONS_H
#define LAM_EXCEPTIONS_H

#include "lam_ops.h"

/* With room for the longest wording and three numbers of 20 characters. */
struct lam_detail_text {
    char text[128];
};

/* `detail` is as in `struct lam_raising`. The text is empty for LAM_NO_DETAIL. */
struct lam_detail_text lam_describe_detail(const long long detail[4]);

#endif
