/* What is known of a raise, in words. */
#include "exceptions.h"

#include <stdio.h>
#include <string.h>

struct lam_detail_text lam_describe_detail(const long long detail[4]) {
    struct lam_detail_text result = {""};
    char *text = result.text;
    size_t size = sizeof result.text;
    long long length = detail[2];
    switch (detail[0]) {
    case LAM_BAD_INDEX:
        snprintf(text, size, "index %lld, but the length is %lld", detail[1], length);
        break;
    case LAM_BAD_BOUNDED_INDEX: {
        long long low = detail[3];
        /* Subtracting `low` may have wrapped, so adding it must too. */
        long long index = (long long)((unsigned long long)detail[1] + (unsigned long long)low);
        snprintf(text, size, "index %lld, but the bounds are %lld..%lld", index, low, low + (length - 1));
        break;
    }
    case LAM_BAD_RANGE:
        snprintf(text, size, "start %lld and count %lld, but the length is %lld", detail[1], detail[3], length);
        break;
    }
    return result;
}

struct lam_string *lam_site_string(const char *site) { return lam_copy_c_text(site ? site : ""); }

struct lam_string *lam_detail_string(ptroff kind, ptroff first, ptroff second, ptroff third) {
    struct lam_detail_text detail = lam_describe_detail((long long[]){kind, first, second, third});
    return lam_copy_c_text(detail.text);
}

/* The bytes are a `struct lam_raising`, and then the frames that were noted. */
struct lam_string *lam_save_raise(void) {
    size_t frames_size = lam_thread.raising.depth * sizeof *lam_thread.noted_frames;
    struct lam_string *saved = lam_new_string((ptroff)(sizeof lam_thread.raising + frames_size));
    memcpy(saved->data, &lam_thread.raising, sizeof lam_thread.raising);
    memcpy(saved->data + sizeof lam_thread.raising, lam_thread.noted_frames, frames_size);
    return saved;
}

void lam_restore_raise(struct union_exp *exception, struct lam_string *saved) {
    size_t frames_size = (size_t)saved->len - sizeof lam_thread.raising;
    memcpy(&lam_thread.raising, saved->data, sizeof lam_thread.raising);
    memcpy(lam_thread.noted_frames, saved->data + sizeof lam_thread.raising, frames_size);
    lam_thread.raising.caught = exception;
}
