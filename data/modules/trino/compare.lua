    names = list(target.columns, "$name")
    -- Without a key, rows are known by all their values, and may repeat.
    known_by = target.keyed and target.key or target.columns
    values = target.keyed and target.values or {}
    matched = list(known_by, "$match", "\n  AND ") .. (target.scope and "\n  AND (" .. target.scope .. ")" or "")
    local audited = { target.own.audit_run, target.own.audit_time, target.own.audit_source }
    audit = { names = list(audited, ", $name", ""), values = list(audited, ", $new", ""),
      columns = list(audited, ", $new AS $name", ""), set = list(audited, ", $name = $new", "") }
    partitioning = target.partitioning and "partitioning = ARRAY[" .. list(target.partitioning) .. "]" or false
    created = target.table .. "\n" .. target.mark .. (partitioning and "\nWITH (" .. partitioning .. ")" or "")

    function new(column) return "arbitrary(" .. column.name .. ") FILTER (WHERE mr_new)" end
    function old(column) return "arbitrary(" .. column.name .. ") FILTER (WHERE NOT mr_new)" end
    function differ(columns)
      local terms = {}
      for i, column in ipairs(columns) do terms[i] = new(column) .. " IS DISTINCT FROM " .. old(column) end
      return #terms > 0 and "(" .. table.concat(terms, "\n  OR ") .. ")" or "FALSE"
    end

    local shown = {}
    for i, column in ipairs(target.key) do
      local value = column.type == "bytes" and "to_hex(" .. column.name .. ")" or column.name
      shown[i] = column.label .. " || coalesce(CAST(" .. value .. " AS varchar), 'NULL')"
    end
    shown_key = list(shown, "$item", " || ', ' || ")
    function once(count)
      return "if(" .. count .. " > 1, fail(" .. duplicate_key[1] .. " || " .. shown_key .. " || "
        .. duplicate_key[2] .. "), TRUE)"
    end

    rows = "(\n" .. result.query .. "\n) AS c"
    if target.keyed and not result.unique then
      rows = "(SELECT *, count(*) OVER (PARTITION BY " .. list(target.key, "$name")
        .. ") AS mr_copies FROM " .. rows .. ") AS c\nWHERE " .. once("mr_copies")
    end

    -- The two sides to compare: all rows, or only those that may have changed.
    local wanted, held, touched = result.query, target.query, result.touched or false
    if result.stamp then
      local function fresh(query)
        return "SELECT * FROM (\n" .. query .. "\n) WHERE " .. result.stamp .. " >= :mr_1 OR "
          .. result.stamp .. " IS NULL OR :mr_1 IS NULL"
      end
      wanted = fresh(wanted)
      if target.keyed then touched = wanted else held = fresh(held) end
    end
    if touched then
      held = "SELECT t.* FROM (\n" .. held .. "\n) AS t JOIN (SELECT DISTINCT " .. list(known_by, "$name")
        .. " FROM (\n" .. touched .. "\n)) AS c\nON " .. matched
    end

    -- A row for each key that meets `condition`, with how often the result and the target have it.
    function compare(condition, more)
      local columns = list(known_by, "$name")
      for _, column in ipairs(values) do columns = columns .. ", " .. new(column) .. " AS " .. column.name end
      return "SELECT " .. columns .. ",\n  count_if(mr_new) AS mr_wanted, count_if(NOT mr_new) AS mr_held"
        .. (more or "")
        .. "\nFROM (SELECT " .. names .. ", TRUE AS mr_new FROM (\n" .. wanted
        .. "\n) UNION ALL SELECT " .. names .. ", FALSE FROM (\n" .. held .. "\n))"
        .. "\nGROUP BY " .. list(known_by, "$name")
        .. "\nHAVING " .. (target.keyed and once("count_if(mr_new)") .. "\n  AND " or "") .. "(" .. condition .. ")"
    end
    unequal = "count_if(mr_new) <> count_if(NOT mr_new) OR " .. differ(values)

    -- The changes name the snapshot that they were found in, and apply to no other. Iceberg in turn
    -- commits no MERGE whose table has moved on. So a statement that comes twice, or late, fails.
    local snapshot = "(SELECT max(snapshot_id) FROM " .. string.sub(target.table, 1, -2)
      .. "$refs\" WHERE name = 'main')"
    function keep(difference)
      return "CREATE TABLE " .. changes.table .. " AS\nSELECT *, " .. snapshot .. " AS mr_snapshot FROM (\n"
        .. difference .. "\n)"
    end
    function kept(difference) return dry_run and "(" .. difference .. ")" or changes.table end
    due = "(SELECT * FROM " .. changes.table .. " WHERE if(mr_snapshot IS DISTINCT FROM\n  " .. snapshot
      .. ", fail(" .. conflict .. "), TRUE))"

    -- Joins that repeat a row d. A sequence has a limited length, hence two.
    function repeated(count)
      return "CROSS JOIN UNNEST(sequence(0, (" .. count .. " - 1) / 10000)) AS b (mr_block)\n"
        .. "CROSS JOIN UNNEST(sequence(1, least(" .. count .. " - 10000 * b.mr_block, 10000))) AS n (mr_copy)"
    end
