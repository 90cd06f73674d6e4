# awk -v nanoseconds=N -f rates.awk BEFORE AFTER: the counters that advanced, summed over their instances.
# Each input is the output of `pmprobe -v`.

$2 > 0 && $1 !~ /\.(dutycycle|active)$/ {
    sum = 0
    for (i = 3; i <= NF; i++)
        sum += $i
    if (FILENAME == ARGV[1]) {
        before[$1, $2] = sum
    } else if (($1, $2) in before && sum > before[$1, $2]) {
        rate = (sum - before[$1, $2]) * 1e9 / nanoseconds
        printf "  %-52s %14s /s\n", $1, sprintf((rate < 100) ? "%.2f" : "%.0f", rate)
    }
}
