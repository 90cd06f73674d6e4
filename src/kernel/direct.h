/* kernel.h on the running kernel. */
#pragma once

#include "base/file.h"
#include "kernel/kernel.h"

struct opener;

/* Opens counters in this process, with whatever privilege it has. */
struct kernel *direct_kernel_new(void);
/* Opens them through the privileged opener, which is borrowed. */
struct kernel *direct_kernel_new_with(struct opener *opener);
/* The way to files that only root may read; NULL without an opener. Lives as long as the kernel. */
const struct file_opener *direct_kernel_files(struct kernel *kernel);
/* Waits for the closes that were put off. */
void direct_kernel_free(struct kernel *kernel);
