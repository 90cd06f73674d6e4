/* What the fuzz targets share. They run from the top of the checkout. */
#pragma once

#include "agent/agent.h"

#include <stdio.h>
#include <string.h>

/* Each NAME_fuzz.c defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for any input. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
void fuzz_fail(const char *condition, const char *file, int line) __attribute__((noreturn));

/* The input with a NUL after it, for the caller to free. */
char *fuzz_text(const uint8_t *data, size_t size);
/* One of a few small machines: the one named on a first line "#NAME", else the first. */
const struct machine *fuzz_machine(const char *text);
/*
 * Until the next call, every file that the product reads holds these borrowed bytes, so that no
 * input can make it read a real one.
 */
void fuzz_serve(const void *data, size_t size);
/* Plans, and renders the plan as the log and --check would. */
void fuzz_plan(struct config *config, const struct machine *machine, struct diags *diags);
