# The benchmark's programs. The suite builds them, so that they stay in step, but times nothing.
$(BUILD)/tests/bench/probe: $(BUILD)/tests/bench/probe.o $(LIBRARY)
	$(LINK) $^ $(LIBS)

$(BUILD)/tests/bench/growth: $(BUILD)/tests/bench/growth.o $(BUILD)/tests/libsupport.a $(LIBRARY)
	$(LINK) $^ -lcheck_pic -lsubunit $(LIBS)

test-programs: $(BUILD)/tests/bench/probe $(BUILD)/tests/bench/growth

.PHONY: bench
bench: all $(BUILD)/tests/bench/probe $(BUILD)/tests/bench/growth
	BUILD=$(BUILD) tests/bench/run $(PARTS)
