#include "machine/machine.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CPU "/sys/devices/system/cpu/"
#define NODE "/sys/devices/system/node/"
#define PMU "/sys/bus/event_source/devices/"
#define RAPL "/sys/class/powercap/intel-rapl"
#define CPUS(present, online) CPU "present: " present "\n" CPU "online: " online "\n"
#define PACKAGE(first, list, id)                                                                   \
    CPU "cpu" first "/topology/package_cpus_list: " list "\n" CPU "cpu" first                      \
        "/topology/physical_package_id: " id "\n"
#define TWO_SOCKETS CPUS("0-7", "0-7") PACKAGE("0", "0-3", "0") PACKAGE("4", "4-7", "1")
#define SHARED(name, mask) PMU name "/type: 20\n" PMU name "/cpumask: " mask "\n"

/* Each reading has the one before as its `earlier`, and ends its life. */
static struct sysfs *sysfs;
static struct machine *machine;

static void forget(void)
{
    machine_free(machine);
    sysfs_free(sysfs);
    machine = NULL;
    sysfs = NULL;
}

static void read_from(struct sysfs *next_sysfs)
{
    ck_assert_ptr_nonnull(next_sysfs);
    struct machine *next = machine_new(next_sysfs, machine);
    forget();
    sysfs = next_sysfs;
    machine = next;
}

static void read_machine(const char *text)
{
    struct diags diags = {0};

    read_from(sysfs_parse("machine", text, &diags));
}

static const char *list(const struct cpuset *set)
{
    static char text[256];
    char *formatted = cpuset_format(set);

    snprintf(text, sizeof(text), "%s", formatted);
    free(formatted);
    return text;
}

static const struct pmu *pmu(const char *name)
{
    ck_assert_msg(machine_pmu(machine, name), "no PMU %s", name);
    return machine_pmu(machine, name);
}

static void assert_file(const char *path, const char *expected)
{
    char *text = sysfs_read(sysfs, "%s", path);

    ck_assert_pstr_eq(text, expected);
    free(text);
}

START_TEST(a_machine_file_reads_as_people_save_it)
{
    read_machine("\xef\xbb\xbf# note\r\n/a/b:1: one\r\n\r\n  /a/c:\r/a/d: x: y\n/a/b:1:\ttwo  ");
    assert_file("/a/b:1", "one\ntwo");
    assert_file("/a/c", "");
    assert_file("/a/d", "x: y");
    assert_file("/a", NULL);
    ck_assert_int_eq(errno, ENOENT);
    ck_assert(!sysfs_is_live(sysfs));
}
END_TEST

START_TEST(directories_are_implied_and_listed_once_in_version_order)
{
    struct strings names = {0};

    read_machine("/d/x10/a: 1\n/d/x2/a: 1\n/d/x2-b: 1\n/d/x2: 1\n/d/x2/b: 1\n/dd/y: 1\n");
    ck_assert_int_eq(sysfs_list(sysfs, &names, "/%s", "d"), 0);
    char *text = strings_join(&names, " ");
    ck_assert_str_eq(text, "x2 x2-b x10");
    ck_assert_int_eq(sysfs_list(sysfs, &names, "/e"), -ENOENT);
    free(text);
    strings_clear(&names);
}
END_TEST

START_TEST(what_is_no_machine_file_is_refused_with_its_line)
{
    struct diags diags = {0};

    ck_assert_ptr_null(sysfs_parse("m", "/a: 1\n[perf]\n", &diags));
    ck_assert_ptr_null(sysfs_parse("m", "# only this\n", &diags));
    ck_assert_ptr_null(sysfs_load("/dev/zero", &diags));
    ck_assert_uint_eq(diags.errors, 3);
    ck_assert(text_starts(diags.at[0].text, "m:2: expected '/PATH: VALUE'"));
    ck_assert_ptr_nonnull(strstr(diags.at[2].text, "Not a regular file"));
    diags_clear(&diags);
}
END_TEST

START_TEST(a_name_cannot_lead_out_of_its_directory)
{
    read_from(sysfs_new(NULL));
    assert_file("/proc/sys/kernel/ostype", "Linux");
    assert_file("/proc/sys/vm/../kernel/ostype", NULL);
}
END_TEST

START_TEST(the_cpus_are_not_those_of_our_own_affinity)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof(one), &one), 0);
    read_from(sysfs_new(NULL));
    ck_assert_int_eq((long)machine->online.count, online);
    ck_assert_str_ne(machine->description, "unknown CPU");
}
END_TEST

START_TEST(x86_is_known_by_its_first_processor)
{
    read_machine("/proc/cpuinfo: vendor_id\t: AuthenticAMD\n/proc/cpuinfo: cpu family\t: 25\n"
                 "/proc/cpuinfo: model name\t: AMD EPYC\n/proc/cpuinfo: model\t\t: 17\n"
                 "/proc/cpuinfo: flags\t: fpu hypervisor lm\n/proc/cpuinfo: model\t: 99\n" PMU
                 "software/type: 1\n");
    ck_assert_str_eq(machine->description, "AMD EPYC (vendor=AuthenticAMD family=25 model=17)");
    ck_assert_str_eq(machine_trait(machine, "model"), "17");
    ck_assert(machine->virtual);
    ck_assert_ptr_null(machine_core_pmu(machine));
    ck_assert_ptr_nonnull(strstr(machine_why_no_pmu(machine), "hypervisor gives no PMU"));
}
END_TEST

START_TEST(power_and_arm_have_traits_of_their_own)
{
    read_machine(
        "/proc/cpuinfo: cpu\t: POWER9 (architected), altivec supported\n"
        "/proc/cpuinfo: revision\t: 2.2 (pvr 004e 1202)\n/proc/cpuinfo: model\t: 8335\n" PMU
        "cpu/type: 4\n" PMU "cpu/caps/pmu_name: POWER9\n");
    ck_assert_str_eq(machine_trait(machine, "pvr"), "0x4e");
    ck_assert_str_eq(machine_trait(machine, "pmu_name"), "POWER9");
    ck_assert_ptr_null(machine_trait(machine, "model"));
    read_machine("/proc/cpuinfo: CPU implementer\t: 0x41\n/proc/cpuinfo: CPU part\t: 0xd0c\n");
    ck_assert_str_eq(machine->description, "Arm (implementer=0x41 part=0xd0c)");
}
END_TEST

START_TEST(sparse_and_offline_cpus_and_nodes_without_cpus)
{
    read_machine(CPUS("0-3,8-11", "0,2,8") PACKAGE("0", "0,2", "0") PACKAGE("8", "8", "1") NODE
                 "node0/cpulist: 0,2\n" NODE "node1/cpulist:\n" NODE "node8/cpulist: 8\n" PMU
                 "software/type: 1\n");
    ck_assert_str_eq(list(&machine->known), "0,2,8");
    ck_assert_str_eq(list(&machine->nodes), "0,8");
    ck_assert_str_eq(list(&pmu("software")->cpus), "0-3,8-11");
    ck_assert_int_eq(machine->cpus[1].socket, -1);
    ck_assert_int_eq(machine->cpus[8].socket, 1);
    ck_assert_int_eq(pmu_reader(pmu("software"), machine, 1), -1);
    ck_assert_int_eq(pmu_reader(pmu("software"), machine, 8), 8);
}
END_TEST

static const struct {
    const char *text;
    int first;
    int second;
} numberings[] = {
    {CPUS("0-3", "0-3") PACKAGE("0", "0-1", "-1") PACKAGE("2", "2-3", "-1"), 0, 1},
    {CPUS("0-3", "0-3") PACKAGE("0", "0-1", "36") PACKAGE("2", "2-3", "8442"), 0, 1},
    {CPUS("0-3", "0-3") PACKAGE("0", "0-1", "0") PACKAGE("2", "2-3", "8"), 0, 1},
    {CPUS("0-3", "0-3") PACKAGE("0", "0-1", "1") PACKAGE("2", "2-3", "0"), 1, 0},
    {CPUS("0-5", "0-3") PACKAGE("0", "0-1", "0") PACKAGE("2", "2-3", "2"), 0, 2},
    {CPUS("0-3", "0-3"), 0, 0},
};

START_TEST(sockets_are_numbered_from_zero_whatever_the_kernel_calls_them)
{
    read_machine(numberings[_i].text);
    ck_assert_int_eq(machine->cpus[1].socket, numberings[_i].first);
    ck_assert_int_eq(machine->cpus[3].socket, numberings[_i].second);
}
END_TEST

START_TEST(a_socket_keeps_its_number_and_an_offline_cpu_its_place)
{
    read_machine(CPUS("0-3", "2-3") PACKAGE("2", "2-3", "900") NODE "node1/cpulist: 2-3\n");
    read_machine(CPUS("0-3", "0-2") PACKAGE("0", "0-1", "36") PACKAGE("2", "2", "900"));
    ck_assert_int_eq(machine->cpus[0].socket, 1);
    ck_assert_int_eq(machine->cpus[3].socket, 0);
    ck_assert_int_eq(machine->cpus[3].node, 1);
    ck_assert_str_eq(list(&machine->known), "0-3");
}
END_TEST

static const struct {
    const char *name;
    const char *files;
    enum pmu_class class;
    const char *kind;
} classes[] = {
    {"cpu", "", PMU_CORE, "cpu"},
    {"armv8_pmuv3_0", PMU "armv8_pmuv3_0/cpus: 0-7\n", PMU_CORE, "armv8_pmuv3"},
    {"arm_dsu_1", PMU "arm_dsu_1/cpus: 0-3\n" PMU "arm_dsu_1/cpumask: 0\n", PMU_SHARED, "arm_dsu"},
    {"hv_24x7", PMU "hv_24x7/cpumask: 0\n", PMU_SHARED, "hv_24x7"},
    {"msr", "", PMU_PER_CPU, "msr"},
    {"arm_spe_0", PMU "arm_spe_0/cpumask: 0-7\n", PMU_NONE, "arm_spe"},
    {"ibs_op", "", PMU_NONE, "ibs_op"},
    {"intel_pt", "", PMU_NONE, "intel_pt"},
    {"thread_imc", "", PMU_NONE, "thread_imc"},
    {"uprobe", "", PMU_NONE, "uprobe"},
};

START_TEST(each_pmu_has_its_class_and_kind)
{
    char *text = text_format(TWO_SOCKETS PMU "%s/type: 9\n%s", classes[_i].name, classes[_i].files);

    read_machine(text);
    ck_assert_int_eq(pmu(classes[_i].name)->class, classes[_i].class);
    ck_assert_str_eq(pmu(classes[_i].name)->kind, classes[_i].kind);
    free(text);
}
END_TEST

START_TEST(scale_unit_and_snapshot_describe_an_event_and_are_none)
{
    read_machine(PMU "p/type: 9\n" PMU "p/events/e: event=1\n" PMU "p/events/e-2: event=2\n" PMU
                     "p/events/e.scale: 2.5e-1\n" PMU "p/events/e.unit: Joules\n" PMU
                     "p/events/e-2.snapshot: 1\n" PMU "p/events/lost.scale: 2\n");
    ck_assert_uint_eq(pmu("P")->events.count, 2);
    ck_assert_double_eq(pmu_event(pmu("p"), "e")->scale, 0.25);
    ck_assert_str_eq(pmu_event(pmu("p"), "e")->unit, "Joules");
    ck_assert(pmu_event(pmu("p"), "e-2")->snapshot && !pmu_event(pmu("p"), "e")->snapshot);
}
END_TEST

START_TEST(a_cpumask_that_names_an_absent_cpu_loses_it)
{
    read_machine(TWO_SOCKETS SHARED("power", "0,4,48") SHARED("gone", "64") SHARED("odd", "-1"));
    ck_assert_str_eq(list(&pmu("power")->cpus), "0,4");
    ck_assert_uint_eq(pmu("gone")->cpus.count + pmu("odd")->cpus.count, 0);
    ck_assert_int_eq(pmu_reader(pmu("gone"), machine, 0), -1);
}
END_TEST

START_TEST(an_instance_keeps_its_home_when_the_kernel_moves_it)
{
    read_machine(TWO_SOCKETS SHARED("imc", "0,4"));
    read_machine(CPUS("0-7", "0-3,5-7") SHARED("imc", "0,5"));
    ck_assert_str_eq(list(&pmu("imc")->cpus), "0,4");
    ck_assert_int_eq(pmu_reader(pmu("imc"), machine, 4), 5);
    read_machine(CPUS("0-7", "0-3") SHARED("imc", "0"));
    ck_assert_int_eq(pmu_reader(pmu("imc"), machine, 4), -1);
    read_machine(CPUS("0-7", "0-3,7") SHARED("imc", "0,7"));
    ck_assert_str_eq(list(&pmu("imc")->cpus), "0,4");
    ck_assert_int_eq(pmu_reader(pmu("imc"), machine, 4), 7);
}
END_TEST

START_TEST(a_socket_that_comes_online_is_a_new_instance)
{
    read_machine(CPUS("0-7", "0-3") PACKAGE("0", "0-3", "0") SHARED("imc", "0"));
    read_machine(TWO_SOCKETS SHARED("imc", "0,4"));
    ck_assert_str_eq(list(&pmu("imc")->cpus), "0,4");
}
END_TEST

START_TEST(each_cpu_is_covered_by_its_own_cache_or_socket)
{
    read_machine(CPUS("0-15", "0-15") PACKAGE("0", "0-3,8-11", "0") PACKAGE("4", "4-7,12-15", "1")
                     CPU "smt/active: 1\n" SHARED("amd_l3", "0,2,4,6") SHARED("amd_umc_7", "4")
                         SHARED("hv_24x7", "0") SHARED("arm_dsu_0", "0") PMU
                 "arm_dsu_0/associated_cpus: 0-1\n");
    for (int cpu = 0; cpu < 16; cpu++) {
        ck_assert_int_eq(pmu_instance(pmu("amd_l3"), machine, cpu), cpu % 8 / 2);
        ck_assert_int_eq(pmu_instance(pmu("amd_umc_7"), machine, cpu), cpu % 8 < 4 ? -1 : 0);
        ck_assert_int_eq(pmu_instance(pmu("hv_24x7"), machine, cpu), 0);
        ck_assert_int_eq(pmu_instance(pmu("arm_dsu_0"), machine, cpu), cpu < 2 ? 0 : -1);
    }
}
END_TEST

START_TEST(a_hybrid_cpu_keeps_its_core_type_while_offline)
{
#define HYBRID(atoms)                                                                              \
    PMU "cpu_core/type: 4\n" PMU "cpu_core/cpus: 0-1\n" PMU "cpu_atom/type: 10\n" PMU              \
        "cpu_atom/cpus: " atoms "\n"
    read_machine(CPUS("0-3", "0-3") HYBRID("2-3"));
    read_machine(CPUS("0-3", "0-1") HYBRID(""));
    ck_assert_str_eq(list(&pmu("cpu_atom")->cpus), "2-3");
    ck_assert_uint_eq(machine_core_pmu_count(machine), 2);
    ck_assert_ptr_null(machine_core_pmu(machine));
}
END_TEST

START_TEST(a_core_pmu_counts_from_when_it_first_has_a_cpu)
{
    read_machine(CPUS("0-3", "0-1") HYBRID(""));
    ck_assert_ptr_eq(machine_core_pmu(machine), pmu("cpu_core"));
    read_machine(CPUS("0-3", "0-3") HYBRID("2-3"));
    ck_assert_uint_eq(machine_core_pmu_count(machine), 2);
}
END_TEST

START_TEST(powercap_zones_belong_to_the_socket_that_they_name)
{
#define ZONES                                                                                      \
    RAPL ":0/name: package-1\n" RAPL ":0:0/name: dram\n" RAPL ":1/name: package-0\n" RAPL          \
         ":a/name: psys\n" RAPL "-mmio:0/name: package-0\n" RAPL "/enabled: 1\n" PMU "z/type: 9\n"
    read_machine(TWO_SOCKETS ZONES);
    read_machine(CPUS("0-7", "0-3,6-7") ZONES);
    ck_assert_uint_eq(machine->zones.count, 4);
    ck_assert_str_eq(machine->zones.at[1].name, "dram");
    ck_assert_uint_eq(machine->zones.at[1].id, 0x001);
    ck_assert_int_eq(machine->zones.at[1].home, 4);
    ck_assert_int_eq(machine->zones.at[2].home, 0);
    ck_assert_uint_eq(machine->zones.at[3].id, 0xa00);
    ck_assert_int_eq(pmu_reader(pmu("powercap"), machine, 4), 6);
    ck_assert_ptr_eq(pmu("powercap"), machine->pmus.at);
}
END_TEST

/* The scopes are those of the kernel's rapl_pmu_is_pkg_scope(), which Linux 6.10 lacks. */
START_TEST(dies_have_an_energy_register_each_on_intel_only)
{
    static const char *const vendors[] = {"GenuineIntel", "AuthenticAMD", "HygonGenuine"};
    char *text =
        text_format("/proc/cpuinfo: vendor_id : %s\n" TWO_SOCKETS SHARED("power", "0,2,4,6")
                        SHARED("amd_l3", "0,2,4,6") "%s",
                    vendors[_i],
                    RAPL ":0/name: package-0-die-0\n" RAPL ":0:0/name: core\n" RAPL
                         ":1/name: package-0-die-1\n" RAPL ":1:0/name: core\n" RAPL
                         ":2/name: package-1-die-0\n" RAPL ":3/name: package-1-die-1\n");

    read_machine(text);
    ck_assert_str_eq(list(&pmu("power")->cpus), _i ? "0,4" : "0,2,4,6");
    ck_assert_str_eq(list(&pmu("amd_l3")->cpus), "0,2,4,6");
    ck_assert_uint_eq(machine->zones.count, _i ? 3 : 6);
    ck_assert_uint_eq(machine->zones.at[2].id, _i ? 0x200 : 0x100);
    free(text);
}
END_TEST

START_TEST(the_largest_machine_is_read_whole)
{
    read_machine(CPUS("0-8191", "0-8191") PACKAGE("0", "0-4095", "0")
                     PACKAGE("4096", "4096-8191", "1") SHARED("cstate_core", "0-8191"));
    read_machine(CPUS("0-8191", "0-8190") SHARED("cstate_core", "0-8190"));
    ck_assert_int_eq(machine->cpus[8191].socket, 1);
    ck_assert_int_eq(pmu_reader(pmu("cstate_core"), machine, 8190), 8190);
    ck_assert_int_eq(pmu_reader(pmu("cstate_core"), machine, 8191), -1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("machine");
    TCase *cases = tcase_create("machine");

    tcase_add_checked_fixture(cases, NULL, forget);
    tcase_add_test(cases, a_machine_file_reads_as_people_save_it);
    tcase_add_test(cases, directories_are_implied_and_listed_once_in_version_order);
    tcase_add_test(cases, what_is_no_machine_file_is_refused_with_its_line);
    tcase_add_test(cases, a_name_cannot_lead_out_of_its_directory);
    tcase_add_test(cases, the_cpus_are_not_those_of_our_own_affinity);
    tcase_add_test(cases, x86_is_known_by_its_first_processor);
    tcase_add_test(cases, power_and_arm_have_traits_of_their_own);
    tcase_add_test(cases, sparse_and_offline_cpus_and_nodes_without_cpus);
    tcase_add_loop_test(cases, sockets_are_numbered_from_zero_whatever_the_kernel_calls_them, 0,
                        COUNT_OF(numberings));
    tcase_add_test(cases, a_socket_keeps_its_number_and_an_offline_cpu_its_place);
    tcase_add_loop_test(cases, each_pmu_has_its_class_and_kind, 0, COUNT_OF(classes));
    tcase_add_test(cases, scale_unit_and_snapshot_describe_an_event_and_are_none);
    tcase_add_test(cases, a_cpumask_that_names_an_absent_cpu_loses_it);
    tcase_add_test(cases, an_instance_keeps_its_home_when_the_kernel_moves_it);
    tcase_add_test(cases, a_socket_that_comes_online_is_a_new_instance);
    tcase_add_test(cases, each_cpu_is_covered_by_its_own_cache_or_socket);
    tcase_add_test(cases, a_hybrid_cpu_keeps_its_core_type_while_offline);
    tcase_add_test(cases, a_core_pmu_counts_from_when_it_first_has_a_cpu);
    tcase_add_test(cases, powercap_zones_belong_to_the_socket_that_they_name);
    tcase_add_loop_test(cases, dies_have_an_energy_register_each_on_intel_only, 0, 3);
    tcase_add_test(cases, the_largest_machine_is_read_whole);
    suite_add_tcase(suite, cases);
    return suite;
}
