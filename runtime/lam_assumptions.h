/* What generated code assumes of the C compiler, where a flag can change it and no later flag can safely change it
   back. It is included from the command line. lamc shows a failed assertion's message as its own error. */
_Static_assert(sizeof(void *) == 8, "Lam needs a 64-bit target, and this C compiler makes 32-bit code");

/* Undoing this for generated code alone would give it other layouts than the user's C files have. */
_Static_assert(_Alignof(struct { void *field; }) == _Alignof(void *),
               "Lam needs structs with their usual padding; take `-fpack-struct` out of CC and CFLAGS");

_Static_assert(sizeof(0.1) == sizeof(double),
               "Lam needs 64-bit float constants; take `-fsingle-precision-constant` out of CC and CFLAGS");

/* 16 differs from 0 only for `_Float16`. */
_Static_assert(__FLT_EVAL_METHOD__ == 0 || __FLT_EVAL_METHOD__ == 16,
               "Lam needs each float operation rounded to its type; take `-mfpmath` out of CC and CFLAGS");

/* The message of an assertion would be translated too. */
#if 'A' != 65
#error "Lam needs strings in ASCII; take `-fexec-charset` out of CC and CFLAGS"
#endif

/* lamc undoes these flags, but a wrapper may put them after lamc's. */
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
_Static_assert(0, "Lam needs IEEE floats; take `-ffast-math` and the like out of the wrapper around the C compiler");
#endif
