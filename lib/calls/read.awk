# Reads the generator's inputs. The variable `input`, set before each file, says which one it is:
#   ids      mpt.h, for the functions whose ids are fixed
#   table    calls.table
#   header   the preprocessed mpi.h
#   symbols  what nm lists for MPI's libraries

function stop(reason)
{
    print "cannot generate the wrappers: " reason | "cat >&2"
    failed = 1
    exit 1
}

function trim(text)
{
    gsub(/^[ \t]+|[ \t]+$/, "", text)
    return text
}

function bare(text)
{
    sub(/^const /, "", text)
    return text
}

input == "ids" && $1 ~ /_ID$/ {
    fixed_id[tolower(substr($1, 1, length($1) - 3))] = $3 + 0
    fixed_count++
}

input == "table" && /^(#|$)/ { next }

input == "table" && /^\[/ {
    row = group = substr($1, 2, length($1) - 2)
    next
}

input == "table" && /^[^ ]/ {
    row = FNR
    group_of[row] = group
    for (i = 1; i <= NF; i++)
        if (group == "unwrapped") {
            unwrapped_patterns = unwrapped_patterns "\"MPI_" $i "\", "
            pattern = $i
            gsub(/\*/, ".*", pattern)
            unwrapped = unwrapped (unwrapped ? "|" : "") tolower(pattern)
        } else if (group == "parameters") {
            parameter_row[$i] = row
        } else {
            row_of[$i] = row_of[$i "_c"] = row
            listed[++listed_count] = $i
        }
    next
}

input == "table" {
    key = $1
    $1 = ""
    lines[row, key] = lines[row, key] trim($0) "\n"
}

input == "header" {
    statement = statement " " $0
    while ((end = index(statement, ";"))) {
        read_declaration(substr(statement, 1, end - 1))
        statement = substr(statement, end + 1)
    }
}

input == "symbols" && NF == 3 && !(($3) in defined) {
    defined[$3] = $2
    symbols[++symbol_count] = $3
}

# "const int counts[]" becomes "const int *". Some headers name no parameters.
function type_of(parameter,    arrays, words, count, word, found)
{
    if (parameter ~ /\] *\[/)
        return "int (*)[3]"
    arrays = sub(/\[.*/, "", parameter)
    gsub(/\*/, " * ", parameter)
    count = split(parameter, words, " ")
    if (count > 1 + (words[1] == "const") && words[count] != "*")
        count--
    found = words[1]
    for (word = 2; word <= count; word++)
        found = found " " words[word]
    return found (arrays ? " *" : "")
}

function read_declaration(text,    name, list, parameters, count, n)
{
    if (!match(text, /[ *]PMPI_[A-Za-z0-9_]+ *\(/))
        return
    name = trim(substr(text, RSTART + 6, RLENGTH - 7))
    list = substr(text, RSTART + RLENGTH)
    list = trim(substr(list, 1, index(list, ")") - 1))
    if (tolower(name) ~ "^(" unwrapped ")$" || name in arity)
        return
    variadic[name] = sub(/, *\.\.\./, "", list)
    count = list == "void" ? 0 : split(list, parameters, ",")
    for (n = 1; n <= count; n++)
        type[name, n] = type_of(parameters[n])
    arity[name] = count
    declared[++declared_count] = name
}

# A row's lines of one key, then its group's; each ends in a newline.
function lines_of(name, key)
{
    return name in row_of ? lines[row_of[name], key] lines[group_of[row_of[name]], key] : ""
}

function first_line(name, key,    all)
{
    all = lines_of(name, key)
    return substr(all, 1, index(all, "\n") - 1)
}

function check_parameters(name,    names, count, n, allowed)
{
    count = split(first_line(name, "args"), names, " ")
    if (count > arity[name])
        stop("MPI_" name " has fewer parameters than its row")
    for (n = 1; n <= count; n++) {
        allowed = ", " lines[parameter_row[names[n]], "type"]
        sub(/\n/, ",", allowed)
        if (names[n] != "_" && !index(allowed, ", " bare(type[name, n]) ","))
            stop("parameter " n " of MPI_" name " is " type[name, n] ", so it is not `" names[n] "`")
    }
}

# Fills function_name[id], id_of[name] and by_lower_case[] with what MPI both declares and defines.
function number_functions(    n, name, id)
{
    function_count = fixed_count
    for (n = 1; n <= declared_count; n++) {
        name = declared[n]
        if (!(("PMPI_" name) in defined))
            continue
        check_parameters(name)
        id = tolower(name) in fixed_id ? fixed_id[tolower(name)] : function_count++
        function_name[id] = by_lower_case[tolower(name)] = name
        id_of[name] = id
    }
    for (id = 0; id < fixed_count; id++)
        if (!(id in function_name))
            stop("MPI lacks the function that mpt.h numbers " id)
}
