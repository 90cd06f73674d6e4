# shellcheck shell=dash
# Any guest: hands its capture and its own plan to the host, for replays_on_host in ../lib.sh.

stop_pmcd
{
    printf '%s\n' 'include families/*.conf' 'use base memory energy cache tlb topdown' 'cpu-clock node'
    case $LAB_GUEST in
    power*) printf '%s\n' cpu/branch-misses/ 'cpu/pmcxsel=0x4a,unit=4,pmc=2/u' '{r101e, r201e} 0' ;;
    neoverse* | arm*) printf '%s\n' armv8_pmuv3.cpu_cycles 'armv8_pmuv3/event=0x19/u' '{r21, r22} 0' ;;
    x86-uncore) printf '%s\n' cstate_core/c6-residency/ 'uncore_iio_*/event=0x83,umask=4,ch_mask=1/' ;;
    *) printf '%s\n' msr/tsc/ 'msr/event=0/ 1 name=one' ;;
    esac
} >/etc/pcp/perfevent/replay.conf
sed 's/^/@replay.conf /' /etc/pcp/perfevent/replay.conf
pmdaperfevent --capture | sed 's/^/@capture /'
# An ordinary user gets the plan without a trial count, as a replay does.
su user -c 'pmdaperfevent --check -c /etc/pcp/perfevent/replay.conf' | sed 's/^/@plan /'
