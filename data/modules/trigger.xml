<module name="trigger" kind="capture" technologies="sqlite" strategies="micro realtime"
        needs="identity" keeps="nothing">
  <description>
    Triggers in the source note which rows were touched, in one journal per table that all
    subscribers share. Only those rows are read.
  </description>

  <lua><![CDATA[
    -- The entries that a journal keeps at most, until “millrace journals --bound” says otherwise.
    bound = 5000000

    function quote(name)
      return '"' .. string.replace(name, '"', '""') .. '"'
    end

    -- A plan that is only shown has no details, and takes the table to be a plain one.
    details = source.details or {
      name = source.resource, clashes = {}, shapes = {},
      key = { { slot = "key_1", name = "_rowid_", read = "j.key_1", plain = true } },
    }
    key = details.key
    name = literal(details.name)
    journal = "mr_journal_" .. details.name
    entries = "main." .. quote(journal)

    -- Triggers. They name no column but those of the identity and of unique indexes.
    local watched = quote(details.name)
    local add = "INSERT INTO " .. quote(journal) .. " (" .. list(key, "$slot") .. ") "
    local add_new = " BEGIN " .. add .. "VALUES (" .. list(key, "NEW.$name") .. "); END"
    local add_old = " BEGIN " .. add .. "VALUES (" .. list(key, "OLD.$name") .. "); END"
    local bodies = {
      insert = "AFTER INSERT ON " .. watched .. add_new,
      update = "AFTER UPDATE ON " .. watched .. add_new,
      delete = "AFTER DELETE ON " .. watched .. add_old,
      move = "AFTER UPDATE ON " .. watched
        .. " WHEN " .. list(key, "OLD.$name COLLATE BINARY <> NEW.$name", " OR ") .. add_old,
      trim = "AFTER INSERT ON " .. quote(journal) .. " WHEN NEW.seq % 65536 = 0 BEGIN DELETE FROM "
        .. quote(journal) .. " WHERE seq < NEW.seq - (SELECT bound FROM mr_capture WHERE source = "
        .. name .. "); END",
    }

    if #details.clashes > 0 then
      local columns, searches = {}, {}
      local from = watched .. (string.lower(details.name) == "new" and " AS s" or "")

      for i, column in ipairs(details.clash_columns) do
        columns[i] = quote(column)
      end
      for i, clash in ipairs(details.clashes) do
        searches[i] = "SELECT " .. list(key, "$name") .. " FROM " .. from .. " WHERE " .. clash
      end
      -- INSERT ... SELECT opens a temporary table each time, so it runs only if it finds a row.
      local noting = "(" .. list(searches, "EXISTS ($item)", " OR ") .. ") BEGIN "
        .. add .. table.concat(searches, "; " .. add) .. "; END"
      bodies.clash = "BEFORE INSERT ON " .. watched .. " WHEN " .. noting
      -- An update gives a trigger only the new values that it names, and generated columns need
      -- theirs.
      if #columns > 0 then
        bodies.overwrite = "BEFORE UPDATE OF " .. list(columns, "$item") .. " ON " .. watched
          .. " WHEN (" .. list(columns, "NEW.$item COLLATE BINARY IS NOT OLD.$item", " OR ")
          .. ") AND " .. noting
      else
        bodies.overwrite = "BEFORE UPDATE ON " .. watched .. " WHEN " .. noting
      end
    end

    triggers, all_triggers, removal = {}, {}, ""
    for _, kind in ipairs { "insert", "update", "delete", "move", "clash", "overwrite", "trim" } do
      local trigger = "mr_" .. kind .. "_" .. details.name

      table.insert(all_triggers, literal(trigger))
      removal = removal .. "DROP TRIGGER IF EXISTS " .. quote(trigger) .. "; "
      if bodies[kind] then
        local sql = "CREATE TRIGGER " .. quote(trigger) .. " " .. bodies[kind]
        table.insert(triggers, { sql = sql, text = literal(sql) })
      end
    end
    removal = removal .. "DROP TABLE IF EXISTS " .. quote(journal)

    function place_of(kind, object)
      return "mr_schema_row('" .. kind .. "', " .. literal(object) .. ")"
    end

    -- A position is "seq:token". Taken as an integer, it is its seq.
    stands = "EXISTS (SELECT 1 FROM " .. entries
      .. " WHERE seq = CAST(:mr_from AS INTEGER) AND seq || ':' || token = :mr_from)"

    function register(position, condition)
      return "INSERT OR REPLACE INTO main.mr_subscriber\nSELECT " .. name
        .. ", :mr_subscriber, :mr_label, " .. position .. ", CAST(strftime('%s') AS INTEGER)\nWHERE "
        .. condition
    end

    -- The entry at the slowest position stays, so that no number is ever used again.
    purge = "UPDATE main.mr_subscriber SET reached = NULL\nWHERE source = " .. name
      .. " AND reached < (SELECT min(seq) FROM " .. entries .. ");\nDELETE FROM " .. entries
      .. "\nWHERE seq < (SELECT min(reached) FROM main.mr_subscriber WHERE source = " .. name .. ")"

    -- For “millrace journals”. A token's milliseconds count from the start of the Julian period.
    survey = "WITH ends AS (SELECT (SELECT min(seq) FROM " .. entries .. ") AS first, (SELECT max(seq) FROM "
      .. entries .. ") AS last)\nSELECT id, CASE WHEN reached BETWEEN first AND last THEN last - reached END,\n  "
      .. "(SELECT 1000 * (CAST(julianday() * 86400000 AS INTEGER) - (token >> 15)) FROM " .. entries
      .. " WHERE seq > reached ORDER BY seq LIMIT 1)\nFROM main.mr_subscriber, ends WHERE source = " .. name
      .. "\nUNION ALL SELECT NULL, last - first, NULL FROM ends"

    present = "s." .. key[1].name .. " IS NOT NULL"
    columns, matches, shapes, spelled = {}, {}, {}, false
    for i, part in ipairs(key) do
      columns[i] = part.read
      matches[i] = "s." .. part.name .. " COLLATE BINARY = j." .. part.slot
      if part.collation then
        matches[i] = "s." .. part.name .. " COLLATE " .. part.collation .. " = j." .. part.slot
          .. " AND " .. matches[i]
      end
      spelled = spelled or not part.plain
    end
    for i, column in ipairs(source.values) do
      table.insert(columns, "CASE WHEN " .. present .. " THEN " .. column.read .. " END")
      shapes[i] = details.shapes[string.lower(column.title)] or "-"
    end
  ]]></lua>

  <!-- The schema lists objects in the order of their making, even after VACUUM or a dump. So a
       table or trigger that was dropped and made again shows, though it reads the same. Without a
       journal the schema is not searched, which would be slow between the installs of many. -->
  <step name="check the triggers" on="source" when="check">
    <resync-if><![CDATA[
      SELECT 1 WHERE CASE WHEN EXISTS (SELECT 1 FROM pragma_table_info(<%= literal(journal) %>, 'main')) THEN (
        SELECT count(*) <> <%= #triggers %>
          OR count(*) <> count(*) FILTER (
            WHERE rowid <= <%= place_of("trigger", "mr_trim_" .. details.name) %>
              AND <%= place_of("table", details.name) %> < <%= place_of("table", journal) %>
              AND sql IN (<%= list(triggers, "$text", ",\n          ") %>))
          OR <%= place_of("table", "mr_capture") %> IS NULL OR <%= place_of("table", "mr_subscriber") %> IS NULL
        FROM main.sqlite_schema WHERE rowid IN (<%= list(all_triggers, "mr_schema_row('trigger', $item)", ",\n    ") %>))
      ELSE true END
    ]]></resync-if>
    <message><![CDATA[the triggers on “<%= source.name %>” were lost, or no longer suit the table]]></message>
  </step>

  <!-- Whatever renumbers hidden rowids also moves the row in mr_capture, which has no index. -->
  <step name="check the journal's record" on="source" when="check">
    <resync-if><![CDATA[
      SELECT 1 WHERE NOT EXISTS (
        SELECT 1 FROM main.mr_capture
        WHERE source = <%= name %><%= details.renumbers and " AND rowid = canary" or "" %>)
    ]]></resync-if>
    <message><![CDATA[the rows of “<%= source.name %>” may have been renumbered, as by VACUUM]]></message>
  </step>

  <!-- A token is the Julian day in milliseconds, followed by 15 random bits. -->
  <step name="install the journal" on="source" when="install">
    <sql><![CDATA[
      CREATE TABLE IF NOT EXISTS main.mr_capture (
        source TEXT COLLATE NOCASE, journal TEXT, bound INTEGER, canary INTEGER,
        survey TEXT, purging TEXT, removal TEXT, closing TEXT);
      CREATE TABLE IF NOT EXISTS main.mr_subscriber (
        source TEXT COLLATE NOCASE, id TEXT, label TEXT, reached INTEGER, seen INTEGER,
        PRIMARY KEY (source, id)) WITHOUT ROWID;
      <%= removal %>;
      CREATE TABLE <%= entries %> (
        seq INTEGER PRIMARY KEY,
        token DEFAULT (CAST(julianday() * 86400000 AS INTEGER) << 15 | (random() & 32767)),
        <%= list(key, "$slot") %>);
      <%= list(triggers, "$sql", ";\n") %>;
      INSERT INTO main.mr_capture (rowid, source, journal, bound, canary, survey, purging, removal, closing)
      SELECT place, <%= name %>, <%= literal(journal) %>,
        coalesce((SELECT bound FROM main.mr_capture), <%= bound %>), place,
        <%= literal(survey) %>,
        <%= literal(purge) %>,
        <%= literal(removal) %>,
        'DROP TABLE mr_capture; DROP TABLE IF EXISTS mr_subscriber'
      FROM (SELECT max(coalesce(max(rowid), 0), 1000000) + 1 AS place FROM main.mr_capture);
      DELETE FROM main.mr_capture WHERE source = <%= name %> AND rowid <> last_insert_rowid();
      UPDATE main.mr_subscriber SET reached = NULL WHERE source = <%= name %>
    ]]></sql>
  </step>

  <!-- A subscriber keeps its place until its target has committed another. -->
  <step name="subscribe" on="source" when="subscribe">
    <sql><![CDATA[
      INSERT INTO <%= entries %> (seq) SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM <%= entries %>);
      <%= register("coalesce((SELECT seq FROM " .. entries .. " WHERE seq = (\n  SELECT reached FROM "
        .. "main.mr_subscriber WHERE source = " .. name .. " AND id = :mr_subscriber)),\n  "
        .. "(SELECT max(seq) FROM " .. entries .. "))", "true") %>;
      <%= purge %>
    ]]></sql>
  </step>

  <step name="find the end of the journal" on="source">
    <position><![CDATA[SELECT seq || ':' || token FROM <%= entries %> ORDER BY seq DESC LIMIT 1]]></position>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="check the position" on="source" pass="changes">
    <resync-if><![CDATA[SELECT 1 WHERE NOT <%= stands %>]]></resync-if>
    <message><![CDATA[the journal of “<%= source.name %>” was trimmed, restored or made anew]]></message>
  </step>

  <!-- The comment changes the plan, and so brings a full sync, when another column takes the name
       of one in use. A key that came and went may be of the wrong type, or in another spelling. -->
  <step name="read the touched rows" on="source" pass="changes">
    <read><![CDATA[
      /* <%= table.concat(shapes, " ") %> */
      SELECT <%= list(columns, "$item", ",\n  ") %>,
        <%= spelled and "max(" .. present .. ")" or present %>
      FROM (SELECT DISTINCT <%= list(key, "$slot") %> FROM <%= entries %>
            WHERE seq > CAST(:mr_from AS INTEGER) AND seq <= CAST(:mr_to AS INTEGER)) AS j
      LEFT JOIN <%= source.table %> AS s ON <%= list(matches, "$item", " AND ") %>
      WHERE CASE WHEN <%= present %> THEN <%= source.check or "true" %>
        ELSE <%= key[1].fits and list(key, "$fits", " AND ") or "true" %> END
      <%= spelled and "GROUP BY " .. list(key, "$read") or "" %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="acknowledge" on="source" when="acknowledge">
    <sql><![CDATA[
      <%= register("CAST(:mr_from AS INTEGER)", stands) %>;
      <%= purge %>
    ]]></sql>
  </step>
</module>
