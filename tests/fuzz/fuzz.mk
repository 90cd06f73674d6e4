# The fuzz targets. They replay their arguments, unless tests/fuzz/run links them with libFuzzer.
FUZZ_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))
FUZZ_MAIN ?= $(BUILD)/tests/fuzz/replay.o

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/fuzz.o $(filter %.o,$(FUZZ_MAIN)) $(LIBRARY)
	$(LINK) -Wl,--wrap=file_read $(filter-out %.o,$(FUZZ_MAIN)) $^ $(LIBS)

.PHONY: fuzz-programs
fuzz-programs test-programs: $(FUZZ_PROGRAMS)
