# The Check programs of tests/unit and tests/sim. Their other C files are shared support code.
CHECK_SOURCES = $(sort $(wildcard tests/unit/*_test.c tests/sim/*_test.c))
CHECK_PROGRAMS = $(CHECK_SOURCES:%.c=$(BUILD)/%)
SUPPORT_SOURCES = $(filter-out $(CHECK_SOURCES),$(sort $(wildcard tests/unit/*.c tests/sim/*.c)))
SUPPORT = $(BUILD)/tests/libsupport.a

$(SUPPORT): $(SUPPORT_SOURCES:%.c=$(BUILD)/%.o)
	$(RM) $@
	$(AR) qcs $@ $^

$(CHECK_PROGRAMS): %: %.o $(SUPPORT) $(LIBRARY)
	$(LINK) $^ -lcheck_pic -lsubunit $(LIBS)

.PHONY: check test-programs
# Each tier adds the programs that its tests need.
test-programs: all $(CHECK_PROGRAMS)

check: $(CHECK_PROGRAMS)
	@status=0; for program in $^; do $$program || status=1; done; exit $$status
