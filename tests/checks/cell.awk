# Usage: awk -f cell.awk -- COLUMN [COLUMN=VALUE]... <CSV
# Prints that column of the matching rows. A missing column or header is an error, so that it never reads as "no such row".

# Splits one record into field[1..n], as RFC 4180 has it, and returns n.
function parse(record,    n) {
    split("", field)
    for (record = record ","; match(record, /^("([^"]|"")*"|[^,]*),/); record = substr(record, RLENGTH + 1)) {
        field[++n] = substr(record, 1, RLENGTH - 1)
        if (gsub(/^"|"$/, "", field[n]))
            gsub(/""/, "\"", field[n])
    }
    return n
}

function place_of(column) {
    if (!(column in place)) {
        print "The output has no CSV column '" column "'; it begins: " $0 >"/dev/stderr"
        exit 1
    }
    return place[column]
}

BEGIN {
    getline <"/dev/stdin"
    for (i = parse($0); i > 0; i--)
        place[field[i]] = i
    shown = place_of(ARGV[1])
    for (i = 2; i < ARGC; i++) {
        equals = index(ARGV[i], "=")
        wanted[place_of(substr(ARGV[i], 1, equals - 1))] = substr(ARGV[i], equals + 1)
    }
    while ((getline <"/dev/stdin") > 0) {
        parse($0)
        matches = 1
        for (i in wanted)
            if (field[i] != wanted[i])
                matches = 0
        if (matches)
            print field[shown]
    }
}
