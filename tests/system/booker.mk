# A client of the agent's reservation socket, for perfalloc.test.
$(BUILD)/tests/system/booker: $(BUILD)/tests/system/booker.o $(LIBRARY)
	$(LINK) $^

test-programs: $(BUILD)/tests/system/booker
