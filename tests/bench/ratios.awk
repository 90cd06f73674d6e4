# Reads "label TAB unit TAB side TAB value" samples, in rounds. For each label, prints the median of
# each side, and how many times better than each peer the side "ours" was: the median over the
# rounds, then the lowest and the highest.
BEGIN { FS = "\t" }

{
    if (!($1 in unit))
        labels[++label_count] = $1
    unit[$1] = $2
    if (!(($1, $3) in rounds) && $3 != "ours")
        peers[$1, ++peer_count[$1]] = $3
    sample[$1, $3, ++rounds[$1, $3]] = $4
}

function median(values, count, i, j, held) {
    for (i = 2; i <= count; i++)
        for (j = i; j > 1 && values[j - 1] > values[j]; j--) {
            held = values[j]
            values[j] = values[j - 1]
            values[j - 1] = held
        }
    return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

function side_median(label, side, values, i) {
    for (i = 1; i <= rounds[label, side]; i++)
        values[i] = sample[label, side, i] + 0
    return median(values, rounds[label, side])
}

function shown(value) {
    return sprintf(value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : "%.2f", value)
}

END {
    for (l = 1; l <= label_count; l++) {
        label = labels[l]
        printf "%-50s %-3s ours %8s", label, unit[label], shown(side_median(label, "ours"))
        for (p = 1; p <= peer_count[label]; p++) {
            peer = peers[label, p]
            count = rounds[label, peer]
            for (i = 1; i <= count; i++)
                ratio[i] = sample[label, peer, i] / sample[label, "ours", i]
            middle = median(ratio, count)
            printf "  %s %8s  %5sx (%s-%s)", peer, shown(side_median(label, peer)), shown(middle),
                shown(ratio[1]), shown(ratio[count])
        }
        printf "\n"
    }
}
