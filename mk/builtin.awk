# Turns the facts in the family files (metric lines and :family sections) into C strings, one per
# line, so that they also hold for a configuration that includes no family file.
FNR == 1 { facts = 0 }
{ sub(/\r$/, ""); sub(/(^|[ \t])#.*/, ""); sub(/^[ \t]+/, ""); gsub(/[ \t]+/, " ") }
/^\[/ { facts = tolower($0) ~ /:family ?\]/ }
$0 != "" && (facts || $1 == "metric") { gsub(/[\\"?]/, "\\\\&"); print "\"" $0 "\"," }
