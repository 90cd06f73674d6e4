/* What each test program supplies to the shared main(). */
#pragma once

#include <check.h>

Suite *test_suite(void);
