<module name="trigger" kind="capture" technologies="postgresql" strategies="micro realtime"
        needs="table" keeps="nothing">
  <description>
    Statement triggers note which rows were touched, in one journal per table that all subscribers
    share. Only those rows are read. A table without a key has its whole rows noted.
  </description>

  <lua><![CDATA[
    -- The backlog at which a subscriber is dropped, until “millrace journals --bound” says otherwise.
    bound = 5000000

    keyed = #source.identity > 0
    -- A plan that is only shown has no details, and takes the table to be a plain one.
    details = source.details or {
      name = source.resource, relation = source.table, tag = source.resource, notifies = true,
      cells = keyed and source.identity or source.values,
    }
    name = literal(details.name)
    mine = "source = " .. name .. " AND id = :mr_subscriber"
    relation = "to_regclass(" .. literal(details.relation) .. ")"
    channel = "mr_journal_" .. details.tag
    journal = "millrace." .. channel
    note = "millrace.mr_note_" .. details.tag
    life = "millrace.mr_life_" .. details.tag
    -- Set once a change has gone unnoted. Unlike a row, it is the same for all transactions.
    gap = "millrace.mr_gap_" .. details.tag
    listeners = "hashtextextended('" .. journal .. "', 0)"
    size = "pg_stat_get_live_tuples(to_regclass('" .. journal .. "'))"
    tree = "WITH RECURSIVE tree (id) AS (SELECT " .. relation .. "::oid\n  "
      .. "UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)"

    local function titles(columns)
      local texts = {}
      for i, column in ipairs(columns) do texts[i] = literal(column.title) end
      return "attrelid = " .. relation .. " AND attname = ANY (ARRAY[" .. list(texts, "$item") .. "]::name[])"
    end

    -- The trigger function. Whatever becomes of the table it must not fail, so it notes text, and
    -- tries out its names first. That block writes nothing, or it would use up a transaction id.
    -- It calls no nextval(), which would change lastval(), and no cast, which others can define.
    local function cells(row)
      local cell = "concat(" .. row .. ".$name)"
      if not keyed then cell = "CASE WHEN num_nulls(" .. row .. ".$name) = 0 THEN " .. cell .. " END" end
      return "ARRAY[" .. list(details.cells, cell) .. "]"
    end
    local came, went, trial = cells("n") .. " FROM mr_new AS n", cells("o") .. " FROM mr_old AS o", ""
    if details.by_row then
      came, went = "came", "went"
      trial = "came := " .. cells("NEW") .. "; went := " .. cells("OLD") .. ";"
    else
      trial = "IF TG_OP = 'INSERT' THEN PERFORM " .. came .. " WHERE false;\n    "
        .. "ELSIF TG_OP <> 'TRUNCATE' THEN PERFORM " .. went .. " WHERE false; END IF;"
    end
    local add = "INSERT INTO " .. journal .. " (at, sign, cells) SELECT moment, "
    noting = table.concat({
      "DECLARE",
      "  moment bigint := date_part('epoch', clock_timestamp()) * 1e6;",
      "  lost boolean; came text[]; went text[];",
      "BEGIN",
      "  BEGIN",
      "    " .. trial,
      "    SELECT " .. size .. " / 2 > bound INTO lost FROM millrace.mr_capture",
      "    WHERE journal = '" .. channel .. "' AND NOT EXISTS (SELECT FROM " .. journal .. " WHERE false);",
      "  EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN lost := true;",
      "  END;",
      "  IF lost THEN",
      "    PERFORM setval(to_regclass('" .. gap .. "'), 1);",
      "    RETURN NULL;",
      "  ELSIF TG_OP = 'INSERT' THEN " .. add .. "1, " .. came .. ";",
      "  ELSIF TG_OP = 'DELETE' THEN " .. add .. "-1, " .. went .. ";",
      "  ELSIF TG_OP = 'TRUNCATE' THEN " .. add .. "0, NULL::text[];",
      "  ELSE " .. add .. "u.* FROM (SELECT 1, " .. came
        .. (keyed and " UNION SELECT 1, " or " UNION ALL SELECT -1, ") .. went .. ") AS u;",
      "  END IF;",
      -- Commits that notify take turns, so they do only while a runner holds the listeners' lock.
      details.notifies and "  IF FOUND AND NOT (pg_try_advisory_lock(" .. listeners .. ") AND pg_advisory_unlock("
        .. listeners .. ")) THEN NOTIFY " .. channel .. "; END IF;" or "",
      "  RETURN NULL;",
      "END" }, "\n")
    noting = "#variable_conflict use_variable\n" .. noting

    -- All that the journal's completeness rests on. A catalog row's xmin changes with the row, so
    -- this also shows a trigger that was disabled and enabled again.
    triggers = list({ "insert", "update", "delete", "truncate" }, "'mr_${item}_" .. details.tag .. "'")
    living = "BEGIN RETURN (" .. tree .. "\n" .. table.concat({
      "SELECT md5(string_agg(fact, ' ' ORDER BY fact)) FROM (",
      "  SELECT concat_ws(':', id,",
      "    ARRAY(SELECT concat(oid, '/', xmin) FROM pg_trigger WHERE tgrelid = id AND tgname IN (" .. triggers .. ") ORDER BY 1),",
      "    ARRAY(SELECT concat(inhparent, '/', xmin) FROM pg_inherits WHERE inhrelid = id ORDER BY 1),",
      "    (SELECT count(*) FROM pg_subscription_rel WHERE srrelid = id),",
      "    (SELECT concat(relpersistence, relrowsecurity) FROM pg_class WHERE oid = id)) FROM tree",
      "  UNION ALL SELECT concat(attnum, ':', xmin) FROM pg_attribute WHERE " .. titles(details.cells),
      "  UNION ALL SELECT DISTINCT 'key' FROM pg_index WHERE indrelid = " .. relation,
      "    AND " .. tostring(keyed) .. " AND indisunique AND indisvalid AND indpred IS NULL AND indkey[0:indnkeyatts - 1]",
      "      <@ ARRAY(SELECT attnum FROM pg_attribute WHERE " .. titles(details.cells) .. ")",
      "  UNION ALL SELECT concat(xmin) FROM pg_proc WHERE oid = to_regprocedure('" .. note .. "()')",
      "  UNION ALL SELECT concat(oid) FROM pg_database WHERE datname = current_database()",
      "  UNION ALL SELECT concat_ws(':', system_identifier, pg_relation_filenode(to_regclass('" .. journal .. "')),",
      "    to_regclass('" .. gap .. "')::oid, pg_sequence_last_value(to_regclass('" .. gap .. "')))",
      "  FROM pg_control_system()) AS facts (fact)); END" }, "\n")
    alive = "EXISTS (SELECT FROM millrace.mr_capture WHERE source = " .. name .. " AND life = (SELECT " .. life .. "()))"

    -- A position is "subscription/top/open/total/shape". It has seen the entries of the transactions
    -- below top, but for the open ones. Total adds up their times, so that it shows if any is missing.
    -- Shape stands for the definitions of the columns in use.
    function part(position, index, type)
      return "nullif(split_part(" .. position .. ", '/', " .. index .. "), '')::" .. (type or "text")
    end
    function unseen(position)
      return "(xid BETWEEN (SELECT " .. part(position, 2, "bigint") .. ") AND 9223372036854775807\n  "
        .. "OR xid = ANY ((SELECT " .. part(position, 3, "bigint[]") .. ")::bigint[]))"
    end
    shape = "(SELECT left(md5(concat(string_agg(concat(attnum, ':', xmin), ' ' ORDER BY attnum))), 8)\n  "
      .. "FROM pg_attribute WHERE " .. titles(source.values) .. ")"
    -- Entries that this transaction wrote itself lie past its snapshot, and are seen too.
    function advance(position)
      return "(SELECT concat_ws('/', " .. part(position, 1) .. ", top, ARRAY(\n    "
        .. "SELECT x FROM txid_snapshot_xip(txid_current_snapshot()) AS x WHERE x < top\n    "
        .. "UNION SELECT generate_series(txid_snapshot_xmax(txid_current_snapshot()), top - 1)\n    "
        .. "EXCEPT SELECT txid_current_if_assigned() ORDER BY 1), total, " .. shape .. ")\n"
        .. "FROM (SELECT greatest(max(xid) + 1, " .. part(position, 2, "bigint") .. ") AS top,\n    "
        .. part(position, 4, "numeric") .. " + coalesce(sum(at), 0) AS total\n  FROM " .. journal
        .. " WHERE " .. unseen(position) .. ") AS entries)"
    end
    lost = "'lost at ' || clock_timestamp()"
    stands = part("reached", 1) .. " = " .. part(":mr_from", 1) .. " AND " .. part(":mr_from", 4, "numeric")
      .. " = " .. part("reached", 4, "numeric") .. " + (\n  SELECT coalesce(sum(at), 0) FROM " .. journal
      .. " WHERE " .. unseen("reached") .. "\n  AND NOT " .. unseen(":mr_from") .. ")"

    local active = "FROM millrace.mr_subscriber WHERE source = " .. name .. " AND reached IS NOT NULL"
    purge = "DELETE FROM " .. journal .. "\nWHERE xid BETWEEN 0 AND (SELECT min(" .. part("reached", 2, "bigint")
      .. ") - 1 " .. active .. ")\n  AND xid <> ALL (ARRAY(SELECT unnest(" .. part("reached", 3, "bigint[]")
      .. ") " .. active .. "))"
    take_turn = "SELECT pg_advisory_xact_lock(hashtextextended('" .. journal .. "', 1))"
    now = "date_part('epoch', clock_timestamp())"
    survey = "SELECT id, CASE WHEN reached IS NOT NULL AND " .. alive .. " THEN n END,\n  "
      .. "(" .. now .. " * 1e6)::bigint - oldest, NULL\nFROM millrace.mr_subscriber,\n  "
      .. "LATERAL (SELECT count(*) AS n, min(at) AS oldest FROM " .. journal .. " WHERE " .. unseen("reached")
      .. ") AS backlog\nWHERE source = " .. name .. "\nUNION ALL SELECT NULL, count(*), NULL, CASE WHEN to_regclass("
      .. literal(details.short_relation or "") .. ") = " .. relation .. "\n  THEN " .. literal(details.short_name or "") .. " END FROM " .. journal
    -- Writers queue behind whoever waits for a lock on their table, so that wait is short. An
    -- autovacuum gives way only to a longer one, so a lock that writers do not mind comes first.
    hurry = "SET LOCAL lock_timeout = '100ms'"
    removal = "DO " .. literal("DECLARE t regclass; BEGIN FOR t IN SELECT tgrelid FROM pg_trigger WHERE tgfoid = to_regproc('"
        .. note .. "') LOOP EXECUTE format('LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', t); END LOOP; END")
      .. "; " .. hurry .. "; DROP FUNCTION IF EXISTS " .. note .. ", " .. life .. " CASCADE; DROP TABLE IF EXISTS "
      .. journal .. "; DROP SEQUENCE IF EXISTS " .. gap
    closing = "DROP TABLE IF EXISTS millrace.mr_capture, millrace.mr_subscriber; DO 'BEGIN DROP SCHEMA millrace; "
      .. "EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN NULL; END'"

    local typed = {}
    for i, cell in ipairs(details.cells) do
      typed[i] = "cells[" .. i .. "]::" .. (cell.cast or "text") .. " AS " .. cell.name
    end
    entries = "(SELECT " .. list(typed, "$item") .. (keyed and "" or ", sign AS mr_sign") .. "\n  FROM " .. journal
      .. " WHERE sign <> 0 AND " .. unseen(":mr_from") .. ") AS s"
    keys, places = {}, {}
    for i, column in ipairs(source.identity) do
      keys[i] = { read = column.read, name = column.name, n = i }
    end
    for i = 1, #source.values do places[i] = i end
  ]]></lua>

  <step name="look for the journal" on="source" when="check">
    <resync-if><![CDATA[
      SELECT 1 WHERE num_nulls(to_regclass('millrace.mr_capture'), to_regclass('millrace.mr_subscriber'),
          to_regclass('<%= journal %>')) > 0
        OR (SELECT count(*) FROM pg_proc
            WHERE oid IN (to_regprocedure('<%= note %>()'), to_regprocedure('<%= life %>()'))
              AND prosrc IN (<%= literal(noting) %>, <%= literal(living) %>)) < 2
    ]]></resync-if>
    <message><![CDATA[the triggers on “<%= source.name %>” were lost, or no longer suit the table]]></message>
  </step>

  <step name="check the journal" on="source" when="check">
    <resync-if><![CDATA[SELECT 1 WHERE NOT <%= alive %>]]></resync-if>
    <message><![CDATA[the triggers or partitions of “<%= source.name %>” changed, its journal ran full, or it was restored]]></message>
  </step>

  <!-- A restore ends all connections, so this need not be asked in each cycle. -->
  <step name="check the position" on="source" when="check" pass="changes">
    <resync-if><![CDATA[
      SELECT 1 WHERE NOT EXISTS (SELECT FROM millrace.mr_subscriber WHERE <%= mine %> AND <%= stands %>)
    ]]></resync-if>
    <message><![CDATA[the journal of “<%= source.name %>” was trimmed, restored or made anew]]></message>
  </step>

  <!-- The lock waits for open writes, which no trigger saw. Replica identity keeps the journal's
       deletes legal under a publication of all tables, and a vacuum that shortens it would lock it. -->
  <step name="install the journal" on="source" when="install">
    <sql><![CDATA[
      DO <%= literal("DECLARE owner regrole := (SELECT relowner FROM pg_class WHERE oid = " .. relation .. ");\n"
        .. "BEGIN IF NOT pg_has_role(owner, 'USAGE') THEN RAISE insufficient_privilege USING MESSAGE = format(\n"
        .. "  'triggers on %s need the role of its owner (GRANT %s TO %I)', " .. relation .. ", owner, current_user);\n"
        .. "END IF; END") %>;
      SELECT pg_advisory_xact_lock(hashtextextended('millrace.mr_capture', 0));
      DO 'BEGIN IF to_regnamespace(''millrace'') IS NULL THEN CREATE SCHEMA millrace; END IF; END';
      CREATE TABLE IF NOT EXISTS millrace.mr_capture (
        source text PRIMARY KEY, journal text UNIQUE, bound bigint, life text,
        survey text, purging text, removal text, closing text);
      CREATE TABLE IF NOT EXISTS millrace.mr_subscriber (
        source text, id text, label text, reached text, seen bigint, PRIMARY KEY (source, id));
      <%= take_turn %>;
      LOCK TABLE <%= details.relation %> IN SHARE UPDATE EXCLUSIVE MODE;
      SELECT set_config('millrace.lock_timeout', current_setting('lock_timeout'), true);
      <%= hurry %>;
      LOCK TABLE <%= details.relation %> IN SHARE ROW EXCLUSIVE MODE;
      DROP TABLE IF EXISTS <%= journal %>;
      DROP SEQUENCE IF EXISTS <%= gap %>;
      CREATE SEQUENCE <%= gap %>;
      CREATE TABLE <%= journal %> (
        xid bigint NOT NULL DEFAULT txid_current(), at bigint NOT NULL, sign smallint NOT NULL, cells text[])
      WITH (vacuum_truncate = false);
      ALTER TABLE <%= journal %> REPLICA IDENTITY FULL;
      CREATE INDEX ON <%= journal %> (xid);
      CREATE OR REPLACE FUNCTION <%= note %>() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
      SET search_path = pg_catalog, pg_temp
      <% if details.styled then %>
      SET datestyle = iso SET intervalstyle = postgres SET extra_float_digits = 3
      <% end %>
      AS <%= literal(noting) %>;
      REVOKE ALL ON FUNCTION <%= note %> FROM PUBLIC;
      CREATE OR REPLACE FUNCTION <%= life %>() RETURNS text LANGUAGE plpgsql STABLE
      SET search_path = pg_catalog, pg_temp
      AS <%= literal(living) %>
    ]]></sql>
  </step>

  <!-- Statement triggers fire only on the table that a statement names, so each partition has its
       own. ALWAYS makes them fire under any session_replication_role. -->
  <step name="install the triggers" on="source" when="install">
    <sql><![CDATA[
      DO <%= literal(table.concat({
        "DECLARE t record; BEGIN",
        "FOR t IN " .. tree .. ",",
        "  wanted AS (SELECT id, event, concat('mr_', event, '_" .. details.tag .. "') AS name, rows",
        "    FROM tree JOIN pg_class ON oid = id, (VALUES ('insert', 'NEW TABLE mr_new'), ('delete', 'OLD TABLE mr_old'),",
        "      ('update', 'OLD TABLE mr_old NEW TABLE mr_new'), ('truncate', NULL)) AS events (event, rows)",
        details.by_row and "    WHERE rows IS NULL OR relkind = 'r')" or "  )",
        "  SELECT coalesce(id, tgrelid)::regclass AS target, coalesce(name, tgname) AS name, event, rows",
        "  FROM wanted FULL JOIN (SELECT * FROM pg_trigger WHERE tgfoid = '" .. note .. "'::regproc) AS found",
        "    ON tgrelid = id AND tgname = name",
        "LOOP",
        "  IF t.event IS NULL THEN EXECUTE format('DROP TRIGGER %I ON %s', t.name, t.target); CONTINUE; END IF;",
        "  EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER %s ON %s %s EXECUTE FUNCTION " .. note .. "()',",
        "    t.name, t.event, t.target, " .. (details.by_row and "CASE WHEN t.rows IS NOT NULL THEN 'FOR EACH ROW' END" or "'REFERENCING ' || t.rows") .. ");",
        "  EXECUTE format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I', t.target, t.name);",
        "END LOOP; END" }, "\n")) %>;
      INSERT INTO millrace.mr_capture
      VALUES (<%= name %>, '<%= channel %>', coalesce((SELECT min(bound) FROM millrace.mr_capture), <%= bound %>),
        <%= life %>(), <%= literal(survey) %>,
        <%= literal(take_turn .. "; " .. purge) %>,
        <%= literal(removal) %>,
        <%= literal(closing) %>)
      ON CONFLICT (source) DO UPDATE SET (life, survey, purging, removal, closing)
        = (excluded.life, excluded.survey, excluded.purging, excluded.removal, excluded.closing);
      UPDATE millrace.mr_subscriber SET reached = NULL WHERE source = <%= name %>;
      SELECT set_config('lock_timeout', current_setting('millrace.lock_timeout'), true)
    ]]></sql>
  </step>

  <!-- A subscriber keeps its place until its target has committed another. -->
  <step name="subscribe" on="source" when="subscribe">
    <sql><![CDATA[
      <%= take_turn %>;
      INSERT INTO millrace.mr_subscriber AS known
      SELECT <%= name %>, :mr_subscriber, :mr_label, <%= advance("start") %>, <%= now %>
      FROM concat((<%= now %> * 1e6)::bigint, '/0/{}/0') AS start
      ON CONFLICT (source, id) DO UPDATE
      SET (label, reached, seen) = (excluded.label, coalesce(known.reached, excluded.reached), excluded.seen)
    ]]></sql>
  </step>

  <step name="find the end of the journal" on="source" pass="full">
    <position><![CDATA[
      SELECT coalesce((
        SELECT <%= advance("reached") %>
        FROM millrace.mr_subscriber WHERE <%= mine %> AND reached IS NOT NULL), <%= lost %>)
    ]]></position>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="find the new entries" on="source" pass="changes">
    <position><![CDATA[
      SELECT coalesce((
        SELECT <%= advance(":mr_from") %>
        FROM millrace.mr_subscriber
        WHERE <%= mine %> AND <%= part("reached", 1) %> = <%= part(":mr_from", 1) %>
          AND <%= part("reached", 4, "numeric") %> <= <%= part(":mr_from", 4, "numeric") %>
          AND <%= alive %>), <%= lost %>)
    ]]></position>
  </step>

  <step name="look them over" on="source" pass="changes">
    <bind><![CDATA[
      SELECT split_part(:mr_to, '/', 5) <> split_part(:mr_from, '/', 5) OR :mr_to LIKE 'lost%', emptied, NOT emptied
      FROM (SELECT count(*) > 0 FROM <%= journal %> WHERE sign = 0 AND <%= unseen(":mr_from") %>) AS found (emptied)
    ]]></bind>
  </step>

  <step name="give up on the journal" on="source" pass="changes" given="mr_1">
    <resync-if><![CDATA[SELECT 1]]></resync-if>
    <message><![CDATA[the columns, triggers or partitions of “<%= source.name %>” changed, or its journal was trimmed]]></message>
  </step>

  <step name="compare the truncated table with the replica" on="source" pass="changes" given="mr_2" if="not keyed">
    <read><![CDATA[<%= source.query %>]]></read>
    <except><![CDATA[<%= replica.query %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="read all of the truncated table" on="source" pass="changes" given="mr_2" if="keyed">
    <read><![CDATA[
      SELECT <%= list(source.identity, "$read") %>, <%= list(source.values, "$read, ", "") %>true
      FROM <%= source.table %> AS s WHERE <%= source.check or "true" %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <!-- The join gives NULLs of the right types. -->
  <step name="note the rows that went" pass="changes" given="mr_2" if="keyed">
    <read><![CDATA[
      <% local key = list(source.identity, "$replica") %>
      WITH held (<%= key %><%= list(source.values, ", $replica", "") %>) AS (<%= replica.query %>)
      SELECT <%= list(source.identity, "gone.$replica") %><%= list(source.values, ", typed.$replica", "") %>, false
      FROM (SELECT <%= key %> FROM held EXCEPT SELECT <%= key %> FROM <%= replica.touched %>) AS gone
      LEFT JOIN <%= replica.touched %> AS typed ON false
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <!-- LIMIT keeps this to one look-up a key, whatever the statistics say. The second comparison is
       for an index that takes two spellings for one key. -->
  <step name="read the touched rows" on="source" pass="changes" given="mr_3" if="keyed">
    <read><![CDATA[
      SELECT <%= list(keys, "j.read_$n") %><%= list(places, ", value_$item", "") %>, present IS NOT NULL
      FROM (SELECT DISTINCT ON (<%= list(keys, "$read") %>) <%= list(keys, "$read AS read_$n, s.$name AS key_$n") %>
        FROM <%= entries %>) AS j
      LEFT JOIN LATERAL (
        SELECT <%= list(source.values, "$read, ", "") %>true FROM <%= source.table %> AS s
        WHERE <%= list(keys, "s.$name = j.key_$n AND $read = j.read_$n", " AND ") %>
          AND <%= source.check or "true" %>
        LIMIT 1) AS found (<%= list(places, "value_$item, ", "") %>present) ON true
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="read the noted rows" on="source" pass="changes" given="mr_3" if="not keyed">
    <read><![CDATA[
      SELECT <%= list(source.values, "$read") %>, sum(mr_sign)
      FROM <%= entries %>
      GROUP BY <%= list(places, "$item") %> HAVING sum(mr_sign) <> 0
    ]]></read>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="acknowledge" on="source" when="acknowledge">
    <sql><![CDATA[
      <%= take_turn %>;
      UPDATE millrace.mr_subscriber SET (reached, seen, label) = (:mr_from, <%= now %>, :mr_label)
      WHERE <%= mine %> AND <%= stands %>;
      UPDATE millrace.mr_subscriber AS laggard SET reached = NULL FROM millrace.mr_capture AS capture
      WHERE capture.source = <%= name %> AND laggard.source = capture.source AND id <> :mr_subscriber
        AND CASE WHEN <%= size %> > bound
          THEN EXISTS (SELECT FROM <%= journal %> WHERE <%= unseen("reached") %> OFFSET bound) END;
      <%= purge %>
    ]]></sql>
  </step>

  <step name="listen for new entries" on="source" when="listen" if="details.notifies">
    <sql><![CDATA[
      LISTEN <%= channel %>;
      SELECT pg_advisory_lock_shared(<%= listeners %>)
    ]]></sql>
  </step>
</module>
