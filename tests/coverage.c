/* Linked into the build of tests/coverage only, so that the opener can write its counts. */
#include <fcntl.h>
#include <seccomp.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the toolchain's names */
void __gcov_dump(void);
void __real__exit(int status);
int __real_seccomp_load(scmp_filter_ctx filter);

void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}

/* Lets through what libgcov does to a counts file. */
int __wrap_seccomp_load(scmp_filter_ctx filter)
{
    const int calls[] = {SCMP_SYS(fcntl), SCMP_SYS(lseek), SCMP_SYS(write)};

    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                     SCMP_A2(SCMP_CMP_EQ, O_RDWR | O_CREAT));
    for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    return __real_seccomp_load(filter);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
