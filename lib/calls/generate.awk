# Writes C from what read.awk has read. `output` is "functions", "traits", "c" or "fortran".

# What a hook gets for parameter n. Fortran passes addresses, and integers for handles.
function argument(name, n, binding,    kind, variable, handle, value)
{
    kind = bare(type[name, n])
    variable = "a" n
    if (kind == "char *")
        return binding == "C" ? "c_text(" variable ")" : "fortran_text(" variable ", length" n ")"
    if (kind ~ /^MPI_(Comm|Win|File) \*$/) {
        handle = substr(kind, 5, length(kind) - 6)
        value = binding == "C" ? "*" variable : "FROM_FORTRAN(" handle ", " variable ")"
        return "(" variable " ? " value " : MPI_" toupper(handle) "_NULL)"
    }
    if (binding == "C" || kind ~ /^(void|MPI_(Request|Message|Status|Datatype|Group)) \*$/)
        return variable
    if (kind == "MPI_Count" && binding == "F")
        return "(*(mpif_count *)" variable ")"
    if (kind ~ /^(int|MPI_(Count|Aint|Offset))( \*)?$/)
        return kind ~ /\*/ ? "((" kind ")" variable ")" : "(*(" kind " *)" variable ")"
    return "handle" n
}

# Takes the handles that a row names before the call, since another thread may free them during it.
# Where nothing is recorded no hook needs a datatype, so Fortran's is not converted.
function keep_handles(name, binding, scope,    names, count, n, kind, value)
{
    count = split(first_line(name, "args"), names, " ")
    for (n = 1; n <= count; n++) {
        kind = bare(type[name, n])
        if (names[n] == "_" || kind !~ /^MPI_(Comm|Datatype|Datatype \*|Group|Win|File|Op)$/)
            continue
        value = argument(name, n, binding)
        if (value ~ /^handle/ && kind == "MPI_Datatype" && scope == "SCOPE_NONE")
            print "        " kind " " value " = MPI_DATATYPE_NULL;"
        else if (value ~ /^handle/ && kind ~ /^MPI_(Datatype|Comm)$/)
            print "        " kind " " value " = " (kind == "MPI_Comm" ? "comm" : "type") "_from_fortran(a" n ");"
        else if (value ~ /^handle/)
            print "        " kind " " value " = FROM_FORTRAN(" substr(kind, 5) ", a" n ");"
        if (kind == "MPI_Datatype")
            print "        keep_type(&call, " value ");"
        else if (kind == "MPI_Datatype *")
            print "        keep_types(&call);"
        else if (kind == "MPI_Group")
            print "        keep_group(&call, " value ");"
        else if (kind ~ /Win|File/)
            print "        keep_window_or_file(&call, " (kind == "MPI_Win" ? "COMM_WINDOW" : "COMM_FILE") \
                ", (uintptr_t)" value ");"
    }
}

# Replaces the row's names in a line of C.
function expand(text, name, binding,    meaning, names, count, n, done, word)
{
    count = split(first_line(name, "args"), names, " ")
    for (n = 1; n <= count; n++)
        meaning[names[n]] = argument(name, n, binding)
    n = arity[name]
    meaning["@request"] = n && type[name, n] == "MPI_Request *" ? "a" n : "NULL"
    meaning["@persistent"] = n > 1 && type[name, n - 1] == "MPI_Info" ? "true" : "false"
    meaning["@function"] = id_of[name]
    meaning["@caller"] = "CALLER"
    meaning["@binding"] = "BINDING_" binding
    meaning["@result"] = "result"
    while (match(text, /[@A-Za-z_][A-Za-z0-9_]*/)) {
        word = substr(text, RSTART, RLENGTH)
        done = done substr(text, 1, RSTART - 1) (word in meaning ? meaning[word] : word)
        text = substr(text, RSTART + RLENGTH)
    }
    return done text
}

function hooks(name, key, binding, condition,    calls, count, n, text)
{
    count = split(lines_of(name, key), calls, "\n")
    for (n = 1; n < count; n++) {
        text = expand(calls[n], name, binding)
        if (key != "first" && key != "last" && !sub(/\(\)$/, "(\\&call)", text))
            sub(/\(/, "(\\&call, ", text)
        print "        " (condition ? "if (" condition ") " : "") text ";"
    }
}

function has_hooks(name)
{
    return lines_of(name, "before") lines_of(name, "during") lines_of(name, "idle") \
        lines_of(name, "after") lines_of(name, "always") != ""
}

function is_hot(name)
{
    return first_line(name, "hot") == name
}

# One way through a wrapper. Without a scope it serves every case.
function hooked_call(name, binding, forward, scope,    words, idle)
{
    print "    { struct mpi_call call;"
    print "    if (" (scope ? "ready == " scope " && " : "") "mpi_call_enter" (scope ? "_simply" : in_stand_in ? "_unrecorded" : "") "(&call, &room, " id_of[name] \
        ", BINDING_" binding ", CALLER" (scope ? ", " scope : "") ")) {"
    keep_handles(name, binding, scope)
    hooks(name, "before", binding)
    if (split(expand(first_line(name, "statuses"), name, binding), words, " ")) {
        words[2] = substr(expand(first_line(name, "statuses"), name, binding), length(words[1]) + 2)
        print "        " words[1] " = keep_statuses(&call, " words[1] ", " words[2] ");"
    }
    print "        call_begin(&call.recorded);"
    hooks(name, "during", binding)
    print "        " forward
    idle = expand(first_line(name, "idle"), name, binding)
    print "        mpi_call_end(&call, result, " (idle ? "result == MPI_SUCCESS && (" idle ")" : "false") ");"
    hooks(name, "after", binding, "succeeded(&call)")
    hooks(name, "always", binding)
    print "        mpi_call_leave(&call);"
    print "        break;\n    }}"
}

function body(name, binding, forward)
{
    print "    int result;"
    hooks(name, "first", binding)
    if (lines_of(name, "untimed")) {
        print "    " forward
    } else if (has_hooks(name)) {
        print "    struct call_room room;\n    do {"
        if (is_hot(name) && !in_stand_in) {
            print "    int ready = simple_scope();"
            hooked_call(name, binding, forward, "SCOPE_TRACE")
            hooked_call(name, binding, forward, "SCOPE_NONE")
            hooked_call(name, binding, forward, "SCOPE_PROVISIONAL")
        }
        hooked_call(name, binding, forward)
        print "    " forward "\n    } while (0);"
    } else {
        print "    struct call call;"
        print "    bool entered = plain_call_enter(&call, " id_of[name] ", " (binding == "C") ", CALLER);"
        print "    " forward
        print "    if (entered) plain_call_leave(&call);"
    }
    hooks(name, "last", binding)
}

# The call of MPI's own entry.
function forwarding(name, entry, arguments)
{
    if (!lines_of(name, "deep"))
        return entry "(" arguments ")"
    gsub(/[^ ,]+/, "(uintptr_t)&", arguments)
    return "forward_with_room((void (*)(void))" entry ", (uintptr_t[4]){" (arguments ? arguments : 0) "})"
}

function attributes(name)
{
    return is_hot(name) ? "EXPORT HOT " : "EXPORT "
}

function c_wrapper(name,    n, parameters, arguments, declaration)
{
    for (n = 1; n <= arity[name]; n++) {
        declaration = type[name, n]
        if (!sub(/\(\*\)/, "(*a" n ")", declaration))
            declaration = declaration " a" n
        parameters = parameters (n > 1 ? ", " : "") declaration
        arguments = arguments (n > 1 ? ", " : "") "a" n
    }
    parameters = (parameters ? parameters : "void") (variadic[name] ? ", ..." : "")
    print "\n" attributes(name) "int (MPI_" name ")(" parameters ")\n{"
    body(name, "C", "result = " \
        forwarding(name, "((__typeof__(&PMPI_" name "))c_entries[" id_of[name] "])", arguments) ";")
    print "    return result;\n}"
    if (has_hooks(name) && group_of[row_of[name]] ~ /^(p2p|poll)$/)
        stand_in(name, parameters, arguments)
}

# See mpi/unrecorded.h.
function stand_in(name, parameters, arguments)
{
    print "\nstatic int unrecorded_" name "(" parameters ")\n{"
    in_stand_in = 1
    body(name, "C", "result = ((__typeof__(&PMPI_" name "))stand_ins[" stand_in_count++ "].entry)(" arguments ");")
    in_stand_in = 0
    print "    return result;\n}"
    stand_in_rows = stand_in_rows "    {\"PMPI_" name "\", (void *)unrecorded_" name ", NULL},\n"
}

# Fortran has C's parameters, then ierror, then the length of each string.
function fortran_wrapper(name, symbol, binding,    n, parameters, arguments, lengths, length_list,
                         ierror, target, alias, aliases)
{
    for (n = 1 + first_line(name, "fortran_lacks"); n <= arity[name]; n++) {
        parameters = parameters "void *a" n ", "
        arguments = arguments "a" n ", "
        if (type[name, n] ~ /char/) {
            lengths = lengths ", size_t length" n
            length_list = length_list ", length" n
        }
    }
    parameters = parameters "MPI_Fint *ierror" lengths
    # MPICH's mpi_f08 has its own prefix, and a few of its profiling entries are missing.
    target = ("p" symbol) in defined ? "p" symbol : "pmpir" substr(symbol, 4)
    if (!(target in defined))
        target = symbol
    ierror = first_line(name, "ierror")
    print "\n" attributes(name) "CLEARS_ARGUMENTS void " symbol "(" parameters ")\n{"
    print "    static void *entry;"
    print "    void (*real)(" parameters ") = fortran_entry(&entry, \"" target "\", CALLER);"
    print "    MPI_Fint code = MPI_SUCCESS;"
    body(name, binding, forwarding(name, "real", arguments "&code" length_list) ", result = code;")
    if (ierror == "none")
        print "    (void)ierror, (void)result;"
    else if (ierror == "unsure" && binding == "F")
        print "    set_unsure_ierror(ierror, result, CALLER);"
    else
        print "    if (ierror) *ierror = result;"
    print "    CLEAR_FIRST_ARGUMENT();\n}"
    is_wrapped[symbol] = 1
    if (binding != "F")
        return
    aliases[1] = substr(symbol, 1, length(symbol) - 1)
    aliases[2] = symbol "_"
    aliases[3] = toupper(aliases[1])
    for (alias = 1; alias <= 3; alias++) {
        print "ALIAS(" aliases[alias] ", " symbol ");"
        is_wrapped[aliases[alias]] = 1
    }
}

function fortran_wrappers(    n, symbol, stem, binding)
{
    for (n = 1; n <= symbol_count; n++) {
        stem = symbol = symbols[n]
        if (!sub(/^mpi_/, "", stem) || !sub(/_$/, "", stem))
            continue
        if (stem ~ /_f08(ts)?_large$/) {
            sub(/_large$/, "", stem)
            sub(/_f08/, "_c_f08", stem)
        }
        binding = sub(/_f08ts$/, "", stem) ? "F08_DESCRIPTORS" : sub(/_f08$/, "", stem) ? "F08" : "F"
        sub(/_cptr$/, "", stem)
        if (stem in by_lower_case)
            fortran_wrapper(by_lower_case[stem], symbol, binding)
    }
}

# An entry point has a profiling twin. How an unknown one takes its arguments cannot be guessed.
# Open MPI also defines names like MPI_Send_f and MPI_Send_f08, which none of its bindings calls.
function warn_of_unknown_entries(    n, symbol, stem, has_twin, count, first)
{
    for (n = 1; n <= symbol_count; n++) {
        symbol = symbols[n]
        stem = tolower(symbol)
        if (!sub(/^mpi_/, "", stem) || symbol in is_wrapped || substr(symbol, 5) in id_of ||
            stem ~ "^(" unwrapped ")(_.*)?$" || symbol ~ /^MPI_.*_f(08)?$/)
            continue
        has_twin = ("p" symbol) in defined || ("P" symbol) in defined || \
            ("pmpir" substr(symbol, 4)) in defined
        if (has_twin && !count++)
            first = symbol
    }
    if (count)
        print "warning: " count " of MPI's entry points cannot be wrapped, such as " first \
            "; a run that uses one will say so" | "cat >&2"
}

# MPI_IN_PLACE and its kin are variables that the program and MPI's Fortran library both define, and
# must share. The linker drops that library when the tracer covers every call, and then exports the
# program's copies only if the tracer mentions them.
function sentinel_references(    n, list)
{
    for (n = 1; n <= symbol_count; n++)
        if (defined[symbols[n]] ~ /[BD]/ && symbols[n] ~ /^(mpi.*_|MPIR_F08_.*)$/) {
            print "extern char sentinel" n " __asm__(\"" symbols[n] "\") __attribute__((weak));"
            list = list "&sentinel" n ", "
        }
    print "static const void *const sentinels[] = {" list "NULL};"
    # A constructor is never discarded as unused, and older compilers have no `retain`.
    print "__attribute__((constructor)) static void mention_sentinels(void)"
    print "{ __asm__ volatile(\"\" : : \"r\"(sentinels)); }"
}

function function_tables(    id, name, role)
{
    print "const unsigned function_count = " function_count ";"
    print "const struct function_definition function_table[] = {"
    for (id = 0; id < function_count; id++) {
        role = first_line(function_name[id], "role")
        print "    {\"MPI_" function_name[id] "\", ROLE_" toupper(role ? role : "local") "},"
    }
    print "};\nconst char *const function_groups[] = {"
    for (id = 0; id < function_count; id++) {
        name = function_name[id]
        print "    \"" (name in row_of ? group_of[row_of[name]] : "local") "\","
    }
    print "};\nconst char *const unwrapped_patterns[] = {" unwrapped_patterns "0};"
}

# The words of a function's lines of one key, without the lines that name only other functions.
function words_for(name, key,    all, count, n, halves, only, i, applies, words)
{
    count = split(lines_of(name, key), all, "\n")
    for (n = 1; n < count; n++) {
        split(all[n], halves, /[()]/)
        applies = !(i = split(halves[2], only, " "))
        for (; i; i--) {
            if (!(only[i] in row_of) || row_of[only[i]] != row_of[name])
                stop("the row of MPI_" name " has a line for " only[i] ", which is not in it")
            applies = applies || only[i] == name
        }
        if (applies)
            words = words " " halves[1]
    }
    return toupper(words)
}

function trait_rows(    n, classes, traits)
{
    for (n = 1; n <= listed_count; n++) {
        split(words_for(listed[n], "class") " OTHER", classes, " ")
        traits = words_for(listed[n], "traits")
        gsub(/[A-Z_]+/, "| TRAIT_&", traits)
        print "{\"" listed[n] "\", {CLASS_" classes[1] ", 0" traits "}},"
    }
}

END {
    if (failed)
        exit 1
    number_functions()
    print "/* Generated from calls.table. */"
    if (output == "traits") {
        print "#include \"calls/traits.h\"\nconst struct listed_function listed_functions[] = {"
        trait_rows()
        print "{0}};"
    } else if (output == "functions") {
        print "#include \"calls/functions.h\""
        function_tables()
    } else if (output == "c") {
        print "#include \"mpi/hooks.h\"\n#include \"mpi/unrecorded.h\""
        print "_Static_assert(" function_count " <= MAX_FUNCTIONS, \"a slot cannot number them all\");"
        print "void (*c_entries[])(void) = {"
        for (id = 0; id < function_count; id++)
            print "    (void (*)(void))PMPI_" function_name[id] ","
        print "};"
        for (id = 0; id < function_count; id++)
            c_wrapper(function_name[id])
        print "\nstruct stand_in stand_ins[] = {\n" stand_in_rows "    {0}};"
    } else {
        print "#include \"fortran/entries.h\"\n#include \"mpi/hooks.h\""
        sentinel_references()
        fortran_wrappers()
        warn_of_unknown_entries()
    }
}
