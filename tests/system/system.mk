# The PCP client of the system tests.
$(BUILD)/tests/system/client: $(BUILD)/tests/system/client.o $(LIBRARY)
	$(LINK) $^ $(LIBS)

test-programs: $(BUILD)/tests/system/client
