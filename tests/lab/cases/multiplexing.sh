# shellcheck shell=dash disable=SC2086
# POWER: twelve events that all count cycles, on four counters.

metrics=
{
    echo "[${LAB_GUEST%-steady}]"
    for code in 101e 201e 301e 401e 501e a01e b01e c01e d01e e01e f01e 141e; do
        echo "RAW:e$code rawcode=0x$code"
        metrics="$metrics perfevent.hwcounters.RAW_e$code.value"
    done
} >/tmp/twelve.conf

start_agent /tmp/twelve.conf
check "12 events on 4 counters all count" wait_for 5 is 24 value active
sleep 0.5
check "12 events on 4 counters, read once in 5 s, are within 5% of the truth" \
    thrice polls_true 0.05 24 -l 200 -i 5000 -t 5000 $metrics
note "read once in 5 s: $(truth_range /tmp/polled)"
check "12 events on 4 counters each report a duty cycle near a third" \
    is 24 eval "values hwcounters | awk '/dutycycle/ && \$3 > 0.28 && \$3 < 0.39' | wc -l"
check "12 events on 4 counters, polled every millisecond, are within 5% of the truth" \
    thrice polls_true 0.05 24 -l 200 -i 1 -t 5000 $metrics

start_stock /tmp/twelve.conf
sleep 0.3
poller -l 200 -i 1 -t 1500 $metrics >/tmp/stock 2>&1
note "polled every millisecond: $(truth_range /tmp/polled); the stock agent: $(truth_range /tmp/stock)"
