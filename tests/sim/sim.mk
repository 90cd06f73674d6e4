# The scenarios that run on both the simulator and a real kernel. They need no test library.
SCENARIOS = $(BUILD)/tests/sim/scenarios/scenarios
SCENARIO_SOURCES = $(sort $(wildcard tests/sim/scenarios/*.c)) \
	$(addprefix tests/sim/,drivers.c host.c hotplug.c schedule.c sim.c workload.c)

$(SCENARIOS): $(SCENARIO_SOURCES:%.c=$(BUILD)/%.o) $(LIBRARY)
	$(LINK) $^ $(LIBS)

test-programs: $(SCENARIOS)

-include $(wildcard $(BUILD)/tests/sim/scenarios/*.d)
