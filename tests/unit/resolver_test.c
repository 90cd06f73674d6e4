#include "tests/unit/event_trial.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <string.h>

START_TEST(generic_names_have_the_kernels_numbers)
{
    trial_start(trial_zen4, "", "");
    assert_resolves("cycles", "cpu 0:0x0 -hG");
    assert_resolves("PERF::Ref-Cycles", "cpu 0:0x9 -hG");
    assert_resolves("PERF_COUNT_HW_BRANCH_MISSES", "cpu 0:0x5 -hG");
    assert_resolves("perf::PERF_COUNT_SW_PAGE_FAULTS_MAJ", "software 1:0x6 -hG");
    assert_resolves("LLC-store-misses", "cpu 3:0x10102 -hG");
    assert_resolves("branch-loads", "cpu 3:0x5 -hG");
    assert_resolves("PERF_COUNT_HW_CACHE_L1D", "cpu 3:0x10000 -hG");
    assert_resolves("PERF_COUNT_HW_CACHE_DTLB:WRITE:ACCESS:u", "cpu 3:0x103 -khG");
    assert_refused("PERF_COUNT_HW_CACHE_ITLB:WRITE", -EINVAL, "one operation");
    assert_refused("iTLB-stores", -ENOENT, "did you mean");
}
END_TEST

/* The expected bits are those that libpfm 4.13 gives for its table perf. */
START_TEST(stock_spellings_keep_libpfms_filters)
{
    trial_start(trial_zen4, "", "");
    assert_resolves("cs:u", "software 1:0x3 -khG");
    assert_resolves("page-faults.u", "software 1:0x2 -khG");
    assert_resolves("cs:k=1", "software 1:0x3 -uhG");
    assert_resolves("cs:u:k", "software 1:0x3 -hG");
    assert_resolves("cs:u=0", "software 1:0x3 -ukhG");
    assert_resolves("cs:mg", "software 1:0x3 -hH");
    assert_resolves("cs:mg:mh", "software 1:0x3 -h");
    assert_resolves("cs:cpu=1", "software 1:0x3 -hG @1");
    assert_resolves("cycles:h", "cpu 0:0x0 -ukG");
    assert_resolves("cycles:pinned", "cpu 0:0x0 -hG");
    assert_resolves("cycles:ukG", "cpu 0:0x0 -hH");
    assert_refused("cs:u=1:u=0", -EINVAL, "contradictory");
    assert_refused("cs:x", -EINVAL, "no modifier 'x'");
}
END_TEST

START_TEST(a_set_excludes_only_what_the_spelling_does)
{
    trial_start(trial_zen4, "", "amd64_fam19h_zen4");
    trial.request.unfiltered = true;
    assert_resolves("cycles", "cpu 0:0x0");
    assert_resolves("cycles:u", "cpu 0:0x0 -kh");
    assert_resolves("RETIRED_OPS", "cpu 4:0xc1");
    assert_resolves("RETIRED_OPS:k", "cpu 4:0xc1 -uh");
    assert_resolves("RETIRED_OPS:mh", "cpu 4:0xc1 -G");
}
END_TEST

START_TEST(sampling_modifiers_are_refused)
{
    trial_start(trial_skylake, "", "skx");
    assert_refused("cycles:pp", -EINVAL, "sampling");
    ck_assert_ptr_nonnull(strstr(trial_resolve("INST_RETIRED:ANY_P:upp"), "sampling"));
    assert_refused("BR_INST_RETIRED:ALL_BRANCHES:precise=1", -EINVAL, "sampling");
}
END_TEST

START_TEST(a_period_changes_no_count_and_is_passed_over)
{
    trial_start(trial_skylake, "", "skx");
    assert_resolves("cpu/event=0xc4,period=0x61a89,umask=0x20/", "cpu 4:0x20c4");
    assert_resolves("cs:period=10", "software 1:0x3 -hG");
    assert_resolves("UNHALTED_CORE_CYCLES:freq=10", "cpu 4:0x3c -G");
}
END_TEST

START_TEST(perfs_letters_mean_the_same_on_every_spelling)
{
    trial_start(trial_skylake, "", "skx");
    assert_resolves("page-faults:H", "software 1:0x2 -hG");
    assert_resolves("page-faults:h", "software 1:0x2 -ukG");
    assert_resolves("INST_RETIRED:ANY_P:H", "cpu 4:0xc0 -G");
    assert_resolves("INST_RETIRED:ANY_P:G", "cpu 4:0xc0 -H");
    assert_resolves("cpu/event=0xc0/mg", "cpu 4:0xc0 -H");
    assert_resolves("cpu/event=0xc0/H", "cpu 4:0xc0 -G");
    assert_resolves("INST_RETIRED.ANY_P:uHG", "cpu 4:0xc0 -k");
}
END_TEST

START_TEST(a_wildcard_in_an_event_is_said_not_to_work)
{
    trial_start(trial_guest, "", "");
    assert_refused("sched:sched_*", -ENOENT, "only in a PMU's name");
}
END_TEST

START_TEST(a_generic_event_tells_the_pmus_own_code)
{
    trial_start(trial_power9, "", "");
    assert_resolves("LLC-load-misses", "cpu 3:0x10002 -hG");
    ck_assert_uint_eq(trial.last.encodings.at->code, 0x300fe);
    trial_resolve("branches");
    ck_assert(!trial.last.encodings.at->has_code);
    trial_start(trial_neoverse, "", "");
    assert_resolves("cycles", "armv8_pmuv3_0 0:0x0 -hG");
    ck_assert_uint_eq(trial.last.encodings.at->code, 0x11);
}
END_TEST

START_TEST(a_hybrid_has_an_encoding_for_each_core_pmu)
{
    trial_start(trial_alder_lake, "", "");
    assert_resolves("instructions", "cpu_atom 0:0xa00000001 -G + cpu_core 0:0x400000001 -G");
    assert_resolves("cpu_*/cycles/", "cpu_atom 10:0x3c + cpu_core 4:0x3c");
    assert_resolves("perf::slots", "cpu_core 4:0x400 -G");
    assert_refused("cpu/event=0x3c/", -EINVAL, "cpu_atom or cpu_core");
    assert_refused("r3c", -EINVAL, "several core PMUs");
    assert_resolves("INSTRUCTION_RETIRED", "cpu_atom 10:0xc0 -G + cpu_core 4:0xc0 -G");
}
END_TEST

START_TEST(generic_events_on_two_kinds_of_arm_core_use_their_own_codes)
{
    trial_start(trial_neoverse,
                TRIAL_PMU "armv8_pmuv3_1/type: 11\n" TRIAL_PMU "armv8_pmuv3_1/cpus: 2-3\n" TRIAL_PMU
                          "armv8_pmuv3_1/format/event: config:0-15\n" TRIAL_PMU
                          "armv8_pmuv3_1/events/cpu_cycles: event=0x0011\n",
                "");
    assert_resolves("cycles", "armv8_pmuv3_0 10:0x11 -hG + armv8_pmuv3_1 11:0x11 -hG");
}
END_TEST

START_TEST(raw_codes_are_whole)
{
    trial_start(trial_power9, "", "");
    assert_resolves("r2404a", "cpu 4:0x2404a -hG");
    assert_resolves("perf_raw::r0x7c0000001c040:u", "cpu 4:0x7c0000001c040 -khG");
    assert_resolves("RAW:foo rawcode=0x1e", "cpu 4:0x1e -hG");
    assert_resolves("cpu/r1e/", "cpu 4:0x1e");
    assert_refused("RAW:foo", -EINVAL, "rawcode=");
    assert_refused("r10000000000000000", -EINVAL, "64 bits");
    assert_refused("cs rawcode=0x1e", -EINVAL, "no parameter");
}
END_TEST

START_TEST(terms_fill_split_ranges_and_every_config_word)
{
    trial_start(trial_zen4, TRIAL_PMU "cpu/format/far: config3:4-7\n", "");
    assert_resolves("cpu/event=0x1a0,umask=0x1e/", "cpu 4:0x100001ea0");
    assert_resolves("amd_df/event=0x1f,umask=0x7fe/", "amd_df 10:0x700fe1f");
    assert_resolves("CPU/Event=193,name=x/uH", "cpu 4:0xc1 -khG");
    assert_resolves("cpu/config=1,config1=2,config2=0xffffffffffffffff,far/",
                    "cpu 4:0x1,0x2,0xffffffffffffffff,0x10");
}
END_TEST

START_TEST(wrong_terms_are_refused)
{
    trial_start(trial_zen4, TRIAL_PMU "cpu/format/odd: config:7-3\n", "");
    assert_refused("cpu/event=0x1000/", -EINVAL, "the most is 0xfff");
    assert_refused("cpu/event=1,umsk=1/", -ENOENT, "did you mean 'umask'");
    assert_refused("cpu/event=1,event=2/", -EINVAL, "twice");
    assert_refused("cpu/event=-1/", -EINVAL, "number");
    assert_refused("cpu/event=?/", -EINVAL, "number");
    assert_refused("cpu/odd=1/", -EINVAL, "not understood");
    assert_refused("cpu//", -EINVAL, "name an event");
    assert_refused("cpu/event=1", -EINVAL, "the form");
    assert_refused("breakpoint/config=1/", -EINVAL, "no counters");
    assert_refused("amd_dff/event=1/", -ENODEV, "did you mean 'amd_df'");
}
END_TEST

START_TEST(written_terms_override_the_events_own)
{
    trial_start(trial_skylake, "", "");
    assert_resolves("cpu/umask=0x4f,cache-misses,cmask=2/", "cpu 4:0x2004f2e");
    assert_refused("cpu/cache-misses,cpu-cycles/", -EINVAL, "both events");
    trial_start(trial_power9, "", "");
    assert_resolves("cpu/pmc=1,event=0x1e/", "cpu 4:0x1001e");
}
END_TEST

START_TEST(cpu_means_the_only_core_pmu)
{
    trial_start(trial_neoverse, "", "");
    assert_resolves("cpu/cycles,long/", "armv8_pmuv3_0 10:0x11,0x1");
    assert_resolves("r11", "armv8_pmuv3_0 10:0x11 -hG");
    assert_refused("cpu/branch-misses/", -ENOENT, "no event");
}
END_TEST

START_TEST(dotted_names_are_whole_and_never_a_prefix)
{
    trial_start(trial_skylake, "", "");
    assert_resolves("msr.tsc", "msr 10:0x0");
    assert_resolves("MSR.TSC", "msr 10:0x0");
    assert_resolves("software.page_faults", "software 1:0x2");
    assert_resolves("power.energy_pkg", "power 11:0x2");
    assert_refused("msr.tscXYZ", -ENOENT, "did you mean 'msr.tsc'");
    assert_refused("msr.ts", -ENOENT, "did you mean 'msr.tsc'");
    assert_refused("software.page-fault", -ENOENT, "'software.page-faults'");
    trial.request.dynamic = true;
    assert_refused("mrs.tsc", -ENODEV, "no PMU 'mrs'");
}
END_TEST

START_TEST(an_ambiguous_letter_case_is_refused)
{
    trial_start(trial_skylake, TRIAL_PMU "msr/events/TSC: event=0x09\n", "");
    assert_resolves("msr/TSC/", "msr 10:0x9");
    assert_refused("msr/Tsc/", -ENOENT, "did you mean");
}
END_TEST

START_TEST(scale_unit_and_snapshot_apply_to_new_spellings_only)
{
    trial_start(trial_skylake, "", "");
    trial_resolve("uncore_imc_0/cas_count_read/");
    ck_assert(trial.last.real && trial.last.scale == 64.0 / (1 << 20));
    ck_assert_str_eq(trial.last.unit, "MiB");
    trial_resolve("uncore_imc_0.cas_count_read");
    ck_assert(!trial.last.real && !trial.last.unit && trial.last.scale == 1);
    ck_assert(trial.last.sysfs_scale == 64.0 / (1 << 20));
    trial_resolve("msr/cpu_thermal_margin/");
    ck_assert(trial.last.level);
    trial_resolve("msr.cpu_thermal_margin");
    ck_assert(!trial.last.level);
}
END_TEST

START_TEST(a_wildcard_takes_the_boxes_of_one_kind)
{
    trial_start(trial_skylake, "", "");
    const char *both = "uncore_imc_0 12:0x304 + uncore_imc_1 13:0x304";
    assert_resolves("uncore_imc_*/cas_count_read/", both);
    assert_resolves("uncore_imc*/event=4,umask=3/", both);
    assert_resolves("imc/cas_count_read/", both);
    assert_resolves("uncore_imc_[1-3]/event=1/", "uncore_imc_1 13:0x1");
    assert_resolves("uncore_imc_free_running_*/event=0xff/", "uncore_imc_free_running_0 14:0xff");
    assert_refused("uncore_*/event=1/", -ENODEV, "no PMU");
    assert_refused("*/event=1/", -ENODEV, "no PMU");
}
END_TEST

START_TEST(pmus_without_filters_get_no_exclude_bits)
{
    trial_start(trial_skylake, "", "skx");
    assert_resolves("skx_unc_imc1::UNC_M_CAS_COUNT:WR", "uncore_imc_1 13:0xc04");
    assert_refused("msr/tsc/u", -EINVAL, "cannot filter");
}
END_TEST

START_TEST(power_parameters_are_programmed_and_named)
{
    trial_start(trial_power9, "", "");
    assert_resolves("hv_24x7.PM_PB_CYC chip=1", "hv_24x7 10:0x1000010001");
    ck_assert_str_eq(trial.last.suffix, "_chip_1");
    assert_resolves("hv_24x7.VCPU_CYC lpar=5 vcpu=2 domain=3", "hv_24x7 10:0x2000020003,0x5");
    ck_assert_str_eq(trial.last.suffix, "_domain_3_vcpu_2_lpar_5");
    trial_resolve("hv_24x7.VCPU_CYC lpar=0 vcpu=2 domain=3");
    ck_assert_str_eq(trial.last.suffix, "_domain_3_vcpu_2");
    trial_resolve("hv_24x7.VCPU_CYC lpar=5 vcpu=2 domain=2");
    ck_assert_str_eq(trial.last.suffix, "_domain_2_vcpu_2");
    assert_resolves("hv_gpci.link_idle hw_chip_id=7", "hv_gpci 11:0x700000050");
    assert_resolves("hv_24x7/PM_PB_CYC,chip=2/", "hv_24x7 10:0x1000020001");
    ck_assert_ptr_null(trial.last.suffix);
    assert_refused("hv_24x7.PM_PB_CYC", -EINVAL, "add chip:N");
    assert_refused("hv_24x7.PM_PB_CYC core=1", -EINVAL, "no parameter 'core'");
    assert_refused("hv_24x7.PM_PB_CYC chip=65536", -EINVAL, "does not fit");
}
END_TEST

START_TEST(libpfm_names_come_from_the_machines_tables)
{
    trial_start(trial_skylake, "/libpfm/tables: ix86arch skx perf perf_raw\n", "");
    assert_resolves("UNHALTED_REFERENCE_CYCLES", "cpu 4:0x300 -G");
    assert_resolves("ix86arch::UNHALTED_REFERENCE_CYCLES", "cpu 4:0x13c -G");
    assert_resolves("longest_lat_cache.miss:u:c=2:i", "cpu 4:0x280412e -kG");
    assert_resolves("SKX::FRONTEND_RETIRED:DSB_MISS", "cpu 4:0x1c6,0x11 -G");
    assert_refused("RETIRED_SSE_AVX_FLOPS:ANY", -ENOENT, "no event");
    assert_refused("icx::INSTRUCTION_RETIRED", -ENOENT, "not a libpfm table for this machine");
    assert_refused("UNHALTED_CORE_CYCLES,INSTRUCTION_RETIRED", -ENOENT, "no event");
}
END_TEST

START_TEST(the_family_overrules_a_wrong_detection)
{
    struct strings usable = {0};
    struct strings unusable = {0};

    trial_start(trial_zen4, "/libpfm/tables: amd64_fam19h_zen3 amd64_fam19h_zen3_l3\n",
                "future amd64_fam19h_zen4");
    assert_resolves("RETIRED_SSE_AVX_FLOPS:ANY", "cpu 4:0x1f03 -hG");
    assert_resolves("future::RETIRED_OPS", "cpu 4:0xc1 -hG");
    assert_refused("amd64_fam19h_zen3::RETIRED_INSTRUCTIONS", -ENOENT, "amd64_fam19h_zen4");
    resolver_tables(trial.resolver, &usable, &unusable);
    char *names = strings_join(&usable, " ");
    ck_assert_str_eq(names, "amd64_fam19h_zen4 perf perf_raw");
    ck_assert_uint_eq(unusable.count, 0);
    free(names);
    strings_clear(&usable);

    trial_start(trial_zen4, "/libpfm/tables: amd64_fam19h_zen3\n", "future");
    ck_assert_ptr_null(resolver_model_table(trial.resolver));
    assert_refused("RETIRED_SSE_AVX_FLOPS:ANY", -ENOENT, "libpfm has no table for this CPU");
}
END_TEST

START_TEST(an_uncore_table_gets_its_own_pmu)
{
    trial_start(trial_zen4, "", "amd64_fam19h_zen3");
    assert_resolves("UNC_L3_REQUESTS", "amd_l3 11:0xff04");
    trial_start(trial_skylake, "/libpfm/tables: skx_unc_imc5\n", "skx");
    assert_resolves("UNC_M_CAS_COUNT:RD", "uncore_imc_0 12:0x304");
    assert_refused("skx_unc_imc5::UNC_M_CAS_COUNT:RD", -ENODEV, "no PMU uncore_imc_5");
}
END_TEST

START_TEST(recodes_keep_modifiers)
{
    trial_start(trial_skylake, "", "spr");
    resolver_recode(trial.resolver, "TOPDOWN:BACKEND_BOUND_SLOTS", 0x2a4, false);
    resolver_recode(trial.resolver, "ARITH:IDIV_ACTIVE", 0x10008b0, false);
    resolver_recode(trial.resolver, "UOPS_RETIRED:MS", 0, true);
    assert_resolves("spr::topdown.backend_bound_slots:u", "cpu 4:0x2a4 -kG");
    assert_resolves("TOPDOWN:SLOTS_P", "cpu 4:0x1a4 -G");
    assert_resolves("ARITH:IDIV_ACTIVE", "cpu 4:0x10008b0 -G");
    assert_resolves("ARITH:c=2:IDIV_ACTIVE:i", "cpu 4:0x28008b0 -G");
    assert_refused("UOPS_RETIRED:MS", -EINVAL, "wrong on this CPU");
}
END_TEST

START_TEST(a_table_that_only_the_captured_machine_has_is_said_to_be_so)
{
    trial_start(trial_power9, "", "");
    ck_assert_str_eq(resolver_model_table(trial.resolver), "power9_of_another_libpfm");
    assert_refused("PM_CYC", -ENOTSUP, "away from the captured machine");
    assert_refused("power9_of_another_libpfm::PM_CYC", -ENOTSUP, "away from the captured machine");
    assert_refused("sched:sched_switch", -ENOTSUP, "away from the captured machine");
}
END_TEST

START_TEST(hardware_events_say_why_there_is_no_pmu)
{
    static const char *const lines[] = {"cycles",         "RETIRED_OPS", "rc0",
                                        "cpu/event=1/",   "LLC-loads",   "cpu.instructions",
                                        "RAW:x rawcode=1"};

    trial_start(trial_guest, "", "");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_refused(lines[i], -ENODEV, machine_why_no_pmu(trial.machine));
    assert_refused("RAPL_ENERGY_PKG", -ENODEV, "power/energy-pkg/");
}
END_TEST

START_TEST(wrong_names_get_the_nearest_right_ones)
{
    trial_start(trial_skylake, "", "skx");
    assert_refused("instrucions", -ENOENT, "did you mean 'instructions'");
    assert_refused("LONGEST_LAT_CASH:MISS", -ENOENT, "did you mean 'LONGEST_LAT_CACHE'");
    assert_refused("LONGEST_LAT_CACHE:MIS", -ENOENT, "did you mean 'LONGEST_LAT_CACHE:MISS'");
    assert_refused("LONGEST_LAT_CACHE:u:QQQQ", -ENOENT, "'QQQQ'; its masks are MISS, REFERENCE");
    assert_refused("LONGEST_LAT_CACHE", -EINVAL, "needs a mask; its masks are MISS");
    assert_refused("skxx::L1D:REPLACEMENT", -ENOENT, "did you mean 'skx'");
    assert_refused("skx::BACLEAR", -ENOENT, "did you mean 'BACLEARS'");
    assert_refused("cas_count_read", -ENOENT, "did you mean 'uncore_imc_*/cas_count_read/'");
    assert_refused("dTLB-misses", -ENOENT, "did you mean 'dTLB-load-misses'");
    assert_refused("skx:L1D:REPLACEMENT", -ENOENT, "did you mean 'skx::L1D:REPLACEMENT'?");
    assert_refused("perf:cycles", -ENOENT, "did you mean 'perf::cycles'?");
    assert_refused("perf::BACLEARS", -ENOENT, "no event 'perf::BACLEARS'; did you mean 'BACLEARS'");
    assert_refused("L1D:REPLACEMENT:cmask=1", -ENOENT, "its modifiers are k, u, e, i, c");
    assert_refused("RAPL:PAKAGE_ENERGY", -ENOENT, "did you mean 'RAPL:PACKAGE_ENERGY'");
    trial.request.quick = true;
    ck_assert_ptr_null(strstr(trial_resolve("instrucions"), "did you mean"));
}
END_TEST

START_TEST(tracepoints_resolve_and_stay_inside_tracefs)
{
    trial_start(trial_guest, "/sys/kernel/debug/tracing/events/irq/softirq_entry/id: 140\n", "");
    assert_resolves("irq:softirq_entry", "tracepoint 2:0x8c -hG");
    assert_resolves("sched:sched_switch", "tracepoint 2:0x13c -hG");
    assert_resolves("perf::SCHED.Sched_Switch:k", "tracepoint 2:0x13c -uhG");
    assert_resolves("raw_syscalls:sys_enter", "tracepoint 2:0x16 -hG");
    assert_refused("sched:sched_swich", -ENOENT, "did you mean 'sched:sched_switch'");
    assert_refused("sched:../sched/sched_switch", -EINVAL, "no modifier");
    assert_refused("..:sched_switch", -ENOENT, "no event");
    assert_resolves("irq:softirq_entry", "tracepoint 2:0x8c -hG");
}
END_TEST

static const char zones[] = "/sys/class/powercap/intel-rapl:0/name: package-0\n"
                            "/sys/class/powercap/intel-rapl:0:1/name: dram\n";

START_TEST(rapl_names_have_stock_units)
{
    trial_start(trial_skylake, zones, "");
    assert_resolves("RAPL:PACKAGE_ENERGY", "power 11:0x2");
    ck_assert(!trial.last.real && trial.last.scale == 1e3 / 0x1p32);
    assert_resolves("rapl:dram_energy", "powercap 2147483392:0x2 @0");
    ck_assert(!trial.last.real && trial.last.scale == 1e-3);
    assert_resolves("RAPL:THERMAL_SPEC", "powercap 2147483392:0x0,0x1 @0");
    ck_assert(trial.last.level && trial.last.scale == 1e-3);
    assert_refused("RAPL:PP1_ENERGY", -ENODEV, "neither");
    assert_refused("RAPL:MINIMUM_POWER", -ENODEV, "does not publish");
    assert_resolves("rapl::RAPL_ENERGY_PKG", "power 11:0x2");
    ck_assert(trial.last.scale == 1 && trial.last.sysfs_scale == 0x1p-32);
}
END_TEST

START_TEST(powercap_zones_are_in_joules)
{
    trial_start(trial_zen4, zones, "");
    assert_resolves("powercap/energy-ram/", "powercap 2147483392:0x2 @0");
    ck_assert(trial.last.real && trial.last.scale == 1e-6);
    ck_assert_str_eq(trial.last.unit, "Joules");
    assert_refused("powercap/energy-gpu/", -ENODEV, "no powercap zone");
    assert_refused("powercap/event=1/", -ENOENT, "energy-pkg");
}
END_TEST

START_TEST(one_amd_core_does_not_pass_for_all_of_them)
{
    static const char cores[] = "/sys/class/powercap/intel-rapl:0/name: package-0\n"
                                "/sys/class/powercap/intel-rapl:0:0/name: core\n";

    trial_start(trial_zen4, cores, "");
    assert_refused("powercap/energy-cores/", -ENODEV, "single core");
    assert_refused("RAPL:PP0_ENERGY", -ENODEV, "single core");
    trial_start(trial_skylake, cores, "");
    assert_resolves("powercap/energy-cores/", "powercap 2147483392:0x1 @0");
}
END_TEST

START_TEST(dynamic_names_include_nine_software_events)
{
    struct strings names = {0};

    trial_start(trial_neoverse, "", "");
    resolver_dynamic_names(trial.resolver, &names);
    ck_assert_uint_eq(names.count, 10);
    ck_assert(strings_have(&names, "armv8_pmuv3_0.cpu_cycles"));
    array_each (name, &names) {
        trial_resolve(*name);
        ck_assert_int_eq(trial.error, 0);
    }
    strings_clear(&names);
}
END_TEST

/* trial_resolve() asserts that each gives either encodings or a cause. */
START_TEST(scrambled_spellings_give_an_encoding_or_a_cause)
{
    static const char *const pieces[] = {
        ":",     "::",    ".",      "/",          ",",    "=",
        "*",     "[",     "?",      "0x",         "1",    "u",
        "cpu",   "event", "skx",    "perf",       "RAW",  "RAPL",
        "r",     "msr",   "cycles", "uncore_imc", "MISS", "tsc",
        "sched", "power", "c",      "\xff",       "L1D",  "LONGEST_LAT_CACHE",
    };
    unsigned seed = 1;

    trial_start(trial_skylake, zones, "skx");
    for (int round = 0; round < 20000; round++) {
        char *line = NULL;

        for (int count = 1 + rand_r(&seed) % 7; count; count--)
            text_append(&line, "%s", pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
        trial_resolve(line);
        free(line);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("resolver");
    TCase *tests = tcase_create("resolver");

    tcase_add_checked_fixture(tests, NULL, trial_stop);
    tcase_add_test(tests, generic_names_have_the_kernels_numbers);
    tcase_add_test(tests, stock_spellings_keep_libpfms_filters);
    tcase_add_test(tests, a_generic_event_tells_the_pmus_own_code);
    tcase_add_test(tests, generic_events_on_two_kinds_of_arm_core_use_their_own_codes);
    tcase_add_test(tests, a_wildcard_in_an_event_is_said_not_to_work);
    tcase_add_test(tests, raw_codes_are_whole);
    tcase_add_test(tests, terms_fill_split_ranges_and_every_config_word);
    tcase_add_test(tests, wrong_terms_are_refused);
    tcase_add_test(tests, written_terms_override_the_events_own);
    tcase_add_test(tests, cpu_means_the_only_core_pmu);
    tcase_add_test(tests, dotted_names_are_whole_and_never_a_prefix);
    tcase_add_test(tests, an_ambiguous_letter_case_is_refused);
    tcase_add_test(tests, scale_unit_and_snapshot_apply_to_new_spellings_only);
    tcase_add_test(tests, a_wildcard_takes_the_boxes_of_one_kind);
    tcase_add_test(tests, power_parameters_are_programmed_and_named);
    tcase_add_test(tests, a_table_that_only_the_captured_machine_has_is_said_to_be_so);
    tcase_add_test(tests, tracepoints_resolve_and_stay_inside_tracefs);
    tcase_add_test(tests, rapl_names_have_stock_units);
    tcase_add_test(tests, powercap_zones_are_in_joules);
    tcase_add_test(tests, one_amd_core_does_not_pass_for_all_of_them);
    tcase_add_test(tests, dynamic_names_include_nine_software_events);
    tcase_add_test(tests, scrambled_spellings_give_an_encoding_or_a_cause);
    if (trial_has_x86_tables()) {
        tcase_add_test(tests, a_set_excludes_only_what_the_spelling_does);
        tcase_add_test(tests, sampling_modifiers_are_refused);
        tcase_add_test(tests, a_period_changes_no_count_and_is_passed_over);
        tcase_add_test(tests, perfs_letters_mean_the_same_on_every_spelling);
        tcase_add_test(tests, a_hybrid_has_an_encoding_for_each_core_pmu);
        tcase_add_test(tests, pmus_without_filters_get_no_exclude_bits);
        tcase_add_test(tests, libpfm_names_come_from_the_machines_tables);
        tcase_add_test(tests, the_family_overrules_a_wrong_detection);
        tcase_add_test(tests, an_uncore_table_gets_its_own_pmu);
        tcase_add_test(tests, recodes_keep_modifiers);
        tcase_add_test(tests, hardware_events_say_why_there_is_no_pmu);
        tcase_add_test(tests, wrong_names_get_the_nearest_right_ones);
    }
    suite_add_tcase(suite, tests);
    return suite;
}
