<module name="trigger" kind="capture" technologies="mariadb" strategies="micro realtime"
        needs="keyed-table" keeps="nothing">
  <description>
    Triggers in the source note which rows were touched, in one journal per table that all
    subscribers share. Each cycle stamps the committed entries with the number of a window, and
    reads only those rows.
  </description>

  <lua><![CDATA[
    -- The entries that a journal keeps at most, until “millrace journals --bound” says otherwise.
    bound = 5000000

    function quote(name)
      return '"' .. string.replace(name, '"', '""') .. '"'
    end

    key = source.identity
    -- A plan that is only shown has no details.
    details = source.details or {
      name = source.resource, suffix = source.resource, prefix = "", unique = {},
      key = { list(key, "$name $type") },
      role = '"millrace_DATABASE"', enter_role = "DO 0", leave_role = "DO 0",
    }
    name = literal(source.resource)
    schema = details.schema and literal(details.schema) or "DATABASE()"
    local own = quote("mr_journal_" .. details.suffix)
    journal = details.prefix .. own

    -- A trigger that read a row would lock it, or start the writer's snapshot early. So the triggers
    -- read only this table's counter, from the catalog. It never goes back, even in a rollback: its
    -- last 11 digits are the bound, and from 10^18 on they have stopped noting.
    local own_gap = quote("mr_gap_" .. details.suffix)
    gap = details.prefix .. own_gap
    local function ask(column, kind, place)
      return "(SELECT " .. column .. " FROM information_schema.TABLES WHERE TABLE_SCHEMA = " .. place
        .. " AND TABLE_NAME = " .. literal(kind .. details.suffix) .. ")"
    end
    local stop, step = "1000000000000000000", "100000000000"
    local stopped = "AUTO_INCREMENT > " .. stop
    function digits(bound)
      return "LEAST(" .. bound .. ", " .. step .. " DIV 2)"
    end
    gave_up = "IFNULL(" .. ask(stopped, "mr_gap_", schema) .. ", true)"

    -- An entry's mr_kind is 0 for a row that was written, 1 for one that may have taken its children
    -- with it, and 2 for a change that could not be noted. Its mr_window is 0 until it is stamped.
    -- The entry of a window whose mr_number is 0 only holds its token.
    local function note(row, kind)
      return "INSERT INTO " .. own .. " (mr_kind, " .. list(key, "$name") .. ") VALUES (" .. kind
        .. ", " .. list(key, row .. ".$name") .. ");"
    end

    local function changed(columns)
      return "NOT (" .. list(columns, "OLD.$name <=> NEW.$name AND "
        .. "CAST(OLD.$name AS BINARY) <=> CAST(NEW.$name AS BINARY)", " AND ") .. ")"
    end

    -- Whatever becomes of the columns or of the journal, the application's write goes through.
    local guard = "DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN\n"
      .. "    DECLARE EXIT HANDLER FOR 1054, 1146 BEGIN END;\n"
      .. "    INSERT INTO " .. own .. " (mr_kind) VALUES (2);\n  END;\n  "
    -- LOCK TABLES opens the journal once for each trigger, and the server may then refuse to write it
    -- in a statement that does not open all three. These never run, but make each statement do so.
    local never = "IF false THEN REPLACE INTO " .. quote(details.name) .. " VALUES (); UPDATE "
      .. quote(details.name) .. " SET " .. key[1].name .. " = NULL; END IF;"

    -- The catalog is slow, so a session asks it once in 4,000 rows, and counts those in a variable
    -- that is NULL at first and negative once they have stopped. Each installation names another.
    -- Every instruction costs each row time, so most rows meet only the first.
    local left = "@mr_rows_left"
    local gate = "IF ((" .. left .. " := " .. left .. " - 1) > 0) IS NOT TRUE THEN\n"
      .. "    IF " .. left .. " < 0 THEN LEAVE mr_note;\n"
      .. "    ELSEIF " .. ask(stopped, "mr_gap_", "DATABASE()") .. " THEN\n"
      .. "      SET " .. left .. " = 0;\n      LEAVE mr_note;\n    END IF;\n"
      .. "    SET " .. left .. " = 4000;\n"
      .. "    IF " .. ask("TABLE_ROWS", "mr_journal_", "DATABASE()") .. " / 2\n      > "
      .. ask("AUTO_INCREMENT % " .. step, "mr_gap_", "DATABASE()") .. " THEN\n"
      .. "      INSERT INTO " .. own_gap .. " VALUES (" .. stop .. " + CONNECTION_ID());\n"
      .. "      SET " .. left .. " = 1;\n    END IF;\n    " .. never .. "\n  END IF;\n  "
    local bodies = {
      insert = note("NEW", 0),
      delete = note("OLD", 1),
      update = "IF " .. changed(key) .. " THEN " .. note("OLD", 1) .. " END IF;\n  "
        .. note("NEW", #details.unique > 0 and changed(details.unique) or 0),
    }

    triggers = {}
    for i, event in ipairs { "delete", "update", "insert" } do
      local title = "mr_" .. event .. "_" .. details.suffix

      triggers[i] = {
        name = details.prefix .. quote(title), title = literal(title),
        definition = "AFTER " .. string.upper(event) .. " ON " .. source.table
          .. " FOR EACH ROW mr_note: BEGIN\n  " .. guard .. gate .. bodies[event] .. "\nEND",
      }
    end

    -- A statement that waited for the table would deadlock with any transaction that has read it and
    -- goes on to write it, and the server would give that one up. So it tries for an idle moment.
    -- Each is an expression for a statement's text.
    function when_idle(statements)
      local tries = {}

      for i, sql in ipairs(statements) do
        tries[i] = "  mr_try: LOOP BEGIN\n    DECLARE EXIT HANDLER FOR 1205 DO SLEEP(0.0002);\n"
          .. "    IF SYSDATE(6) > mr_end THEN SIGNAL mr_busy SET MYSQL_ERRNO = 4000; END IF;\n"
          .. "    EXECUTE IMMEDIATE " .. sql .. ";\n    LEAVE mr_try;\n  END; END LOOP;\n"
      end
      return "BEGIN NOT ATOMIC\n  DECLARE mr_wait BIGINT DEFAULT @@lock_wait_timeout;\n"
        .. "  DECLARE mr_end DATETIME(6) DEFAULT SYSDATE(6) + INTERVAL mr_wait SECOND;\n"
        .. "  DECLARE mr_busy CONDITION FOR SQLSTATE '45000';\n"
        .. "  DECLARE EXIT HANDLER FOR mr_busy BEGIN SET lock_wait_timeout = mr_wait;\n"
        .. "    SIGNAL mr_busy SET MYSQL_ERRNO = 1205, MESSAGE_TEXT = "
        .. literal("the table " .. details.name .. " was never free of open transactions") .. "; END;\n"
        .. "  SET lock_wait_timeout = 0;\n" .. table.concat(tries)
        .. "  SET lock_wait_timeout = mr_wait;\n  START TRANSACTION;\nEND"
    end

    -- They run as a role, since a definer that was dropped would fail every write.
    drops, creations = {}, {}
    for i, trigger in ipairs(triggers) do
      drops[i] = literal("DROP TRIGGER IF EXISTS " .. trigger.name)
      creations[i] = "REPLACE(" .. literal("CREATE DEFINER = " .. details.role .. " TRIGGER " .. trigger.name
        .. " " .. trigger.definition) .. ", '" .. left .. "', @mr_counter)"
    end

    -- It changes when the table is altered, or a trigger is lost, made anew or has stopped noting.
    local function of(view, column, schema_column, table_column, order, condition)
      return "(SELECT GROUP_CONCAT(CRC32(CONCAT_WS(' ', " .. column .. ")) ORDER BY " .. order
        .. ")\n   FROM information_schema." .. view .. " WHERE " .. schema_column .. " = " .. schema
        .. " AND " .. table_column .. " = " .. (condition or literal(details.name)) .. ")"
    end
    print = "MD5(CONCAT_WS('/', " .. literal(list(triggers, "$definition")) .. ",\n  " .. gave_up .. ",\n  "
      .. of("TRIGGERS", "TRIGGER_NAME, CREATED", "EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE",
            "TRIGGER_NAME",
            literal(details.name) .. " AND TRIGGER_NAME IN (" .. list(triggers, "$title") .. ")")
      .. ",\n  " .. of("TABLES", "CREATE_TIME", "TABLE_SCHEMA", "TABLE_NAME", "1")
      .. ",\n  " .. of("COLUMNS", "COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME", "TABLE_SCHEMA",
                       "TABLE_NAME", "ORDINAL_POSITION")
      .. ",\n  " .. of("KEY_COLUMN_USAGE", "CONSTRAINT_NAME, COLUMN_NAME", "TABLE_SCHEMA",
                       "TABLE_NAME", "CONSTRAINT_NAME, ORDINAL_POSITION") .. "))"
    lock = "CONCAT('mr_', MD5(CONCAT(DATABASE(), " .. name .. ")))"
    due = "@" .. quote("mr_due_" .. details.suffix)

    -- A position starts "window:token:".
    from = "CAST(SUBSTRING_INDEX(:mr_from, ':', 1) AS SIGNED)"
    stands = "EXISTS (SELECT 1 FROM " .. journal .. " WHERE mr_window = " .. from
      .. " AND mr_number = 0\n  AND CONCAT(mr_window, ':', mr_token) = SUBSTRING_INDEX(:mr_from, ':', 2))"
    -- An entry that committed after the stamping is read now, to keep its transaction whole, and
    -- harmlessly again once it is stamped.
    unread = "(s.mr_window = 0 OR s.mr_window > " .. from .. ") AND s.mr_number > 0"
    open_window = "INSERT INTO " .. journal .. " (mr_window, mr_number, mr_token) VALUES "
    token = "FLOOR(RAND() * 1e15)"
    take_turn = "SELECT bound INTO mr_bound FROM mr_capture WHERE source = " .. name .. " FOR UPDATE;"
    last = "SELECT MAX(mr_window) INTO mr_last FROM " .. journal .. ";"
    declare = "DECLARE mr_bound, mr_last, mr_count BIGINT;"

    function register(position)
      return "REPLACE INTO mr_subscriber VALUES (" .. name .. ", :mr_subscriber, :mr_label, "
        .. position .. ", UNIX_TIMESTAMP());"
    end

    -- Windows are numbered by the entries up to their end.
    purging = "BEGIN NOT ATOMIC\n  " .. declare .. "\n  " .. take_turn .. "\n  " .. last
      .. "\n  SELECT MAX(id) INTO mr_count FROM " .. gap .. ";\n  IF mr_count % " .. step .. " <> "
      .. digits("mr_bound") .. " THEN\n    INSERT INTO " .. gap .. " VALUES ((mr_count DIV " .. step
      .. " + 1) * " .. step .. " + " .. digits("mr_bound") .. ");\n  END IF;"
      .. "\n  UPDATE mr_subscriber SET reached = NULL WHERE source = " .. name
      .. " AND reached < mr_last - mr_bound;\n  SELECT COALESCE(MIN(reached), mr_last) INTO mr_last"
      .. " FROM mr_subscriber WHERE source = " .. name .. ";\n  DELETE FROM " .. journal
      .. " WHERE mr_window BETWEEN 1 AND mr_last AND (mr_window < mr_last OR mr_number > 0);\nEND"
    local behind = "FROM " .. journal
      .. " AS j WHERE (j.mr_window = 0 OR j.mr_window > s.reached) AND j.mr_number > 0"
    survey = "SELECT s.id, IF(s.reached IS NULL OR " .. gave_up .. ", NULL,\n  (SELECT COUNT(*) " .. behind .. ")),\n"
      .. "  (SELECT TIMESTAMPDIFF(MICROSECOND, MIN(j.mr_time), UTC_TIMESTAMP(6)) " .. behind .. ")\n"
      .. "FROM mr_subscriber AS s WHERE s.source = " .. name
      .. "\nUNION ALL SELECT NULL, COUNT(*), NULL FROM " .. journal .. " WHERE mr_number > 0"

    define = journal .. " (\n  mr_window BIGINT NOT NULL DEFAULT 0,\n"
      .. "  mr_number BIGINT UNSIGNED NOT NULL DEFAULT (UUID_SHORT()),\n"
      .. "  mr_time DATETIME(6) NOT NULL DEFAULT (UTC_TIMESTAMP(6)),\n"
      .. "  mr_kind TINYINT, mr_token BIGINT, " .. list(details.key, "$item")
      .. ",\n  PRIMARY KEY (mr_window, mr_number)) ENGINE = InnoDB"

    present = "s." .. key[1].name .. " IS NOT NULL"
    noted, matches, columns = {}, {}, {}
    for i, part in ipairs(key) do
      noted[i] = "s." .. part.name .. " AS stored_" .. i .. ", " .. part.read .. " AS key_" .. i
      matches[i] = "s." .. part.name .. " = j.stored_" .. i .. " AND " .. part.read .. " = j.key_" .. i
      columns[i] = "j.key_" .. i
    end
    for _, column in ipairs(source.values) do
      table.insert(columns, column.read)
    end
  ]]></lua>

  <step name="check for the journal" on="source" when="check">
    <resync-if><![CDATA[
      SELECT 1 FROM DUAL
      WHERE (SELECT COUNT(*) FROM information_schema.TABLES
             WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN ('mr_capture', 'mr_subscriber')) < 2
        OR NOT EXISTS (SELECT 1 FROM information_schema.TABLES
                       WHERE TABLE_SCHEMA = <%= schema %>
                         AND TABLE_NAME = <%= literal("mr_journal_" .. details.suffix) %>)
        OR <%= gave_up %>
    ]]></resync-if>
    <message><![CDATA[the journal of “<%= source.name %>” was lost, or outgrew its bound]]></message>
  </step>

  <step name="check the triggers" on="source" when="check">
    <resync-if><![CDATA[
      SELECT 1 FROM DUAL
      WHERE NOT EXISTS (SELECT 1 FROM <%= journal %> WHERE mr_window > 0)
        OR NOT EXISTS (SELECT 1 FROM mr_capture WHERE source = <%= name %> AND print = <%= print %>)
    ]]></resync-if>
    <message><![CDATA[“<%= source.name %>” was altered, or its triggers were lost]]></message>
  </step>

  <!-- Each statement commits. The print comes last, so whatever is cut short is done again. -->
  <step name="install the journal" on="source" when="install">
    <sql><![CDATA[
      DO IF(IS_USED_LOCK(<%= lock %>) <=> CONNECTION_ID(), 1, GET_LOCK(<%= lock %>, 3600));
      CREATE TABLE IF NOT EXISTS mr_capture (
        source VARCHAR(140) PRIMARY KEY, bound BIGINT, print CHAR(32),
        survey TEXT, purging TEXT, removal TEXT, closing TEXT)
        ENGINE = InnoDB COLLATE utf8mb4_nopad_bin;
      CREATE TABLE IF NOT EXISTS mr_subscriber (
        source VARCHAR(140), id VARCHAR(36), label TEXT, reached BIGINT, seen BIGINT,
        PRIMARY KEY (source, id)) ENGINE = InnoDB COLLATE utf8mb4_nopad_bin;
      INSERT INTO mr_capture
      SELECT <%= name %>, COALESCE(MAX(bound), <%= bound %>), NULL, 'SELECT NULL, 0, NULL', 'DO 0',
        <%= literal(when_idle(drops) .. ";\nDROP TABLE IF EXISTS " .. journal .. ", " .. gap) %>,
        'DROP TABLE IF EXISTS mr_capture, mr_subscriber'
      FROM mr_capture
      ON DUPLICATE KEY UPDATE print = NULL, survey = VALUES(survey), purging = VALUES(purging);
      UPDATE mr_subscriber SET reached = NULL WHERE source = <%= name %>;
      <%= when_idle(drops) %>;
      CREATE OR REPLACE TABLE <%= define %>;
      CREATE OR REPLACE TABLE <%= gap %> (id BIGINT AUTO_INCREMENT PRIMARY KEY) ENGINE = InnoDB;
      INSERT INTO <%= gap %> VALUES ((SELECT <%= digits("bound") %> FROM mr_capture WHERE source = <%= name %>));
      SET @mr_counter = CONCAT('@mr_', UUID_SHORT());
      -- No trigger is made for a journal that this user could not keep.
      INSERT INTO <%= journal %> (mr_kind) SELECT 0 FROM DUAL WHERE false;
      <%= details.enter_role %>;
      <%= when_idle(creations) %>;
      <%= details.leave_role %>;
      <%= open_window %>(1, 0, <%= token %>);
      -- The table's time counts whole seconds, so the next alteration must fall in a later one.
      DO SLEEP((
        SELECT LEAST(GREATEST(1.02 - TIMESTAMPDIFF(MICROSECOND, MAX(CREATE_TIME), SYSDATE(6)) / 1e6, 0), 1.02)
        FROM information_schema.TABLES
        WHERE TABLE_SCHEMA = <%= schema %> AND TABLE_NAME = <%= literal(details.name) %>));
      UPDATE mr_capture
      SET survey = <%= literal(survey) %>,
        purging = <%= literal(purging) %>,
        print = <%= print %>
      WHERE source = <%= name %>;
      DO RELEASE_LOCK(<%= lock %>)
    ]]></sql>
  </step>

  <!-- A subscriber keeps its place until its target has committed another. -->
  <step name="subscribe" on="source" when="subscribe">
    <sql><![CDATA[
      BEGIN NOT ATOMIC
        <%= declare %>
        <%= take_turn %>
        <%= last %>
        SELECT COALESCE(MIN(reached), mr_last) INTO mr_last FROM mr_subscriber
        WHERE source = <%= name %> AND id = :mr_subscriber;
        <%= register("mr_last") %>
      END
    ]]></sql>
  </step>

  <!-- Those who stamp take turns, so windows commit in their order. An entry that is not committed
       is locked, and waits for a later one. The catalog is slow, and is asked once a second. -->
  <step name="stamp the committed entries" on="source" when="prepare">
    <sql><![CDATA[
      BEGIN NOT ATOMIC
        <%= declare %>
        DECLARE EXIT HANDLER FOR 1146 ROLLBACK;
        IF IFNULL(<%= due %> < SYSDATE(6), true) THEN
          SET <%= due %> = SYSDATE(6) + INTERVAL 1 SECOND;
          SELECT COUNT(*) INTO mr_count FROM mr_capture
          WHERE source = <%= name %> AND print <> <%= print %>;
          IF mr_count > 0 THEN
            DELETE FROM <%= journal %> WHERE mr_window > 0;
          END IF;
        END IF;
        SELECT COUNT(*) INTO mr_count FROM <%= journal %> WHERE mr_window = 0;
        IF mr_count > 0 THEN
          START TRANSACTION;
          <%= take_turn %>
          <%= last %>
          IF mr_last > 0 THEN
            UPDATE (SELECT mr_number FROM <%= journal %> WHERE mr_window = 0
                    LIMIT 18446744073709551614 FOR UPDATE SKIP LOCKED) AS c
              STRAIGHT_JOIN <%= journal %> AS j ON j.mr_window = 0 AND j.mr_number = c.mr_number
            SET j.mr_window = mr_last + mr_count;
            <%= open_window %>(mr_last + mr_count, 0, <%= token %>);
          END IF;
          COMMIT;
        END IF;
      END
    ]]></sql>
  </step>

  <!-- TRUNCATE leaves no entry, so the position also tells whether the table is empty. -->
  <step name="find the end of the journal" on="source">
    <position><![CDATA[
      SELECT CAST(CONCAT_WS(':', mr_window, mr_token,
        (SELECT COUNT(*) FROM <%= journal %> WHERE mr_window = 0),
        EXISTS (SELECT 1 FROM <%= source.table %>)) AS CHAR)
      FROM <%= journal %>
      WHERE mr_window = (SELECT MAX(mr_window) FROM <%= journal %>) AND mr_number = 0
    ]]></position>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="check the position" on="source" pass="changes">
    <resync-if><![CDATA[
      SELECT 1 FROM DUAL
      WHERE NOT <%= stands %> OR <%= gave_up %>
        OR EXISTS (SELECT 1 FROM <%= journal %> AS s WHERE <%= unread %> AND s.mr_kind = 2)
    ]]></resync-if>
    <message><![CDATA[“<%= source.name %>” was altered, or its journal trimmed, restored or made anew]]></message>
  </step>

  <step name="read the touched rows" on="source" pass="changes">
    <read><![CDATA[
      SELECT <%= list(columns, "$item", ",\n  ") %>,
        <%= present %>
      FROM (SELECT DISTINCT <%= list(noted, "$item") %>
            FROM <%= journal %> AS s WHERE <%= unread %>) AS j
      LEFT JOIN <%= source.table %> AS s ON <%= list(matches, "$item", " AND ") %>
      <%= source.check and "WHERE CASE WHEN " .. present .. " THEN " .. source.check .. " ELSE true END" or "" %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="read the severed rows" on="source" pass="changes" if="replica.severed">
    <read><![CDATA[
      SELECT DISTINCT <%= list(key, "$read") %>
      FROM <%= journal %> AS s WHERE <%= unread %> AND s.mr_kind = 1
    ]]></read>
    <into><![CDATA[<%= replica.severed %>]]></into>
  </step>

  <step name="acknowledge" on="source" when="acknowledge">
    <sql><![CDATA[
      BEGIN NOT ATOMIC
        <%= declare %>
        <%= take_turn %>
        SELECT <%= stands %> INTO mr_count;
        IF mr_count THEN
          <%= register(from) %>
        END IF;
      END;
      <%= purging %>
    ]]></sql>
  </step>
</module>
