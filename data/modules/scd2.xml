<module name="scd2" kind="integrate" follows="versions" time="time">
  <description>
    The target keeps each version of a row, with the time from which and until which it was valid.
  </description>

  <option name="overwrite" title="Overwrite, without history" picks="values">
    The columns whose new value is written to all versions. A change to any other starts a version.
  </option>
  <option name="time" title="Valid from" picks="time">
    The mapped column that says when a row became valid. Unset, it is the time of the load.
  </option>
  <option name="ties" title="Changes at the same time" type="choice" choices="now later error" default="now">
    Whether a change that leaves that column as it was counts from the load, from just after that time, or is an error.
  </option>
  <option name="since" title="First versions valid from">
    A date such as 1900-01-01, from which each key's first version is valid, so that old facts find it.
  </option>
  <option name="inferred" title="Mark of inferred members" picks="flag">
    The mapped column that is true in a row that only stands in for a member yet to come.
  </option>
  <option name="unknown" title="Unknown member">
    Adds the unknown member: a row with the number -1, no key, and this label in its other texts.
  </option>
  <option name="sequence" title="Shared sequence">A name under which several targets share one run of version keys.</option>

  <column name="is_current" type="boolean" current="true"/>
  <column name="version_key" type="integer" sequence="sequence" unknown="unknown" key="true"/>
  <column name="valid_from" type="timestamptz"/>
  <column name="valid_to" type="timestamptz"/>

  <!-- With a time: all rows that the result has of the keys that changed… -->
  <work name="seen" columns="mr_copies integer; mr_time timestamptz; mr_age integer; mr_place integer"/>
  <!-- …and the versions that are new, or end at another time than they did. -->
  <work name="spans" columns="mr_version integer; mr_from timestamptz; mr_to timestamptz"/>

  <lua><![CDATA[
    if not target.keyed then
      fail("Cannot keep versions in “" .. target.name .. "”: it has no key. Give the mapping one with "
        .. "“millrace set " .. mapping .. " key COLUMNS”.")
    end
    if option.since and not clock.options.since then
      fail("The option “since” of “" .. target.name .. "” is “" .. option.since
        .. "”. Give a date such as 1900-01-01, or a date and a time.")
    end

    number, from, to = target.own.version_key, target.own.valid_from, target.own.valid_to
    mark = target.values[#target.values]
    keys = list(target.key, "c.$name")
    held = changes.match .. " AND " .. target.current

    -- Sorting the columns by what a change to them means.

    local role = { [mark.title] = "mark" }

    local function take(name, what)
      local found
      for _, column in ipairs(target.values) do
        if column.title == name or (not found and string.lower(column.title) == string.lower(name)) then
          found = column
        end
      end
      if not found or role[found.title] then
        fail("The option “" .. what .. "” of “" .. target.name .. "” names “" .. name .. "”. Name a "
          .. "mapped column that is not in the key, nor in another option.")
      end
      role[found.title] = what
      return found
    end

    time = option.time and take(option.time, "time") or false
    inferred = option.inferred and take(option.inferred, "inferred") or false
    if inferred and inferred.type ~= "boolean" then
      fail("The column “" .. inferred.title .. "” of “" .. target.name .. "” must be true or false to "
        .. "mark inferred members, but is of the type " .. inferred.type .. ".")
    end
    overwritten, tracked = {}, {}
    local rest = (option.overwrite or "") .. ","
    while rest ~= "" do
      local comma = string.find(rest, ",")
      local name = string.sub(rest, 1, comma - 1)
      while string.sub(name, 1, 1) == " " do name = string.sub(name, 2) end
      while string.sub(name, -1) == " " do name = string.sub(name, 1, -2) end
      if name ~= "" then table.insert(overwritten, take(name, "overwrite")) end
      rest = string.sub(rest, comma + 1)
    end
    for _, column in ipairs(target.values) do
      if not role[column.title] or column == inferred then table.insert(tracked, column) end
    end

    -- Pieces of SQL.

    function stored(column, sql) return list({ sql }, column.store) end
    function after(sql) return list({ sql }, clock.after) end
    function later(a, b) return "CASE WHEN " .. b .. " > " .. a .. " THEN " .. b .. " ELSE " .. a .. " END" end
    function earlier(a, b) return "CASE WHEN " .. b .. " < " .. a .. " THEN " .. b .. " ELSE " .. a .. " END" end
    function is_inferred(row) return "coalesce(" .. row .. ", false)" end

    function differ(columns)
      if #columns == 0 then return "1 = 0" end
      return "NOT (" .. list(columns, "c.$name " .. target.same .. " $old", " AND ") .. ")"
    end

    function update(rows, set, where)
      return "UPDATE " .. list({ rows }, target.update_tables) .. "\nSET " .. set
        .. list({ rows }, target.update_from) .. "\nWHERE " .. where
    end

    -- A member that was inferred first is valid from the earliest time, so the others must be too.
    -- Otherwise the version that a fact finds would depend on which of the two came first.
    since = clock.options.since or inferred and clock.earliest or false

    -- Returns when a key's first version begins, if its row is valid from `begin`.
    function dawn(begin)
      local real = since and earlier(begin, since) or begin
      if #stand_ins == 0 then return real end
      return "CASE WHEN " .. table.concat(stand_ins, " OR ") .. " THEN "
        .. earlier(real, clock.earliest) .. " ELSE " .. real .. " END"
    end

    -- The rows c that are not real members, and the versions t that are changed in place for that.
    stand_ins, in_place = {}, {}
    if option.unknown then
      table.insert(stand_ins, "(" .. list(target.key, "c.$name IS NULL", " AND ") .. ")")
      table.insert(in_place, stand_ins[1])
    end
    if inferred then
      table.insert(stand_ins, is_inferred("c." .. inferred.name))
      table.insert(in_place, "(" .. is_inferred(inferred.old) .. " AND (SELECT count(*) FROM "
        .. target.table .. " AS t WHERE " .. changes.match .. ") = 1)")
    end

    stamps = {}
    for _, column in pairs(target.own) do
      if column.new and column ~= number then table.insert(stamps, column) end
    end
    insert = "INSERT INTO " .. target.table .. " (" .. list(target.columns, "$name")
      .. list(stamps, ", $name", "") .. ", " .. number.name .. ", " .. from.name .. ", " .. to.name .. ")"
    close = to.assigned .. " = " .. stored(to, later(clock.now, after(from.old))) .. ", "
      .. mark.assigned .. " = false"

    -- The table of new rows c, and the first and the last of each key among them.
    rows = time and work.seen.table or changes.table
    oldest = time and "c.mr_place = 1" or "c." .. changes.count .. " > 0"
    newest = time and "c.mr_age = 1" or oldest
  ]]></lua>

  <step name="Create the target" when="set-up">
    <sql><![CDATA[<%= target.create %>]]></sql>
  </step>

  <step name="Spell the keys one way" when="set-up" pass="full" if="target.respell">
    <sql><![CDATA[<%= target.respell %>]]></sql>
  </step>

  <step name="Prepare for versions" when="set-up" if="time">
    <sql><![CDATA[
      <%= work.seen.create %>;
      <%= work.spans.create %>
    ]]></sql>
  </step>

  <step name="Make first versions of the rows that were there" when="later" pass="full"
        if="not number.enforced">
    <sql><![CDATA[
      UPDATE <%= target.table %> AS t
      SET <%= from.assigned %> = <%= stored(from, since or time and clock.earliest or clock.now) %>,
        <%= mark.assigned %> = true
      WHERE t.<%= from.name %> IS NULL AND <%= target.scope or "true" %>
    ]]></sql>
  </step>

  <step name="Index the key" pass="full" if="target.create_index ~= ''">
    <sql><![CDATA[<%= target.create_index %>]]></sql>
  </step>

  <step name="Check the versions there" when="later" pass="full">
    <fail-if><![CDATA[
      SELECT <%= keys %> FROM (
        SELECT <%= list(target.key, "$old AS $name") %>, <%= to.old %> AS mr_to,
          lead(<%= from.old %>) OVER (PARTITION BY <%= list(target.key, "$old") %> ORDER BY <%= from.old %>) AS mr_next
        FROM (SELECT 1 AS mr_once WHERE <%= target.redesigned %>) AS c <%= target.join %> <%= target.table %> AS t
        WHERE <%= target.scope or "true" %>) AS c
      WHERE c.mr_next IS NOT NULL AND (c.mr_to IS NULL OR c.mr_to > c.mr_next)
      LIMIT 1
    ]]></fail-if>
    <message><![CDATA[
      Under its present key, “<%= target.name %>” holds versions of {row} that overlap. Go back to the key that they were loaded with, or load another table.
    ]]></message>
  </step>

  <step name="Date the first versions back" when="later" pass="full" if="since">
    <sql><![CDATA[
      <%= update("(SELECT " .. list(target.key, "$old AS $name") .. ", min(" .. from.old .. ") AS mr_from\n"
        .. "  FROM (SELECT 1 AS mr_once WHERE " .. target.redesigned .. ") AS c " .. target.join .. " "
        .. target.table .. " AS t\n  WHERE " .. (target.scope or "true") .. " GROUP BY " .. list(target.key, "$old") .. ")",
        from.assigned .. " = " .. stored(from, since),
        changes.match .. " AND " .. from.old .. " = c.mr_from AND c.mr_from > " .. since) %>
    ]]></sql>
  </step>

  <step name="Check the key" when="later" if="not time">
    <fail-if><![CDATA[<%= changes.duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Forget the last cycle" when="later" if="time">
    <sql><![CDATA[
      DELETE FROM <%= work.seen.table %>;
      DELETE FROM <%= work.spans.table %>
    ]]></sql>
  </step>

  <!-- A row that equals the current version is not among the changes, so it is read from there. -->
  <step name="Order the rows of each key" when="later" if="time">
    <sql><![CDATA[
      INSERT INTO <%= work.seen.table %>
      SELECT c.*, coalesce(<%= clock.time %>, <%= clock.now %>),
        row_number() OVER (PARTITION BY <%= keys %> ORDER BY c.<%= time.name %> DESC),
        row_number() OVER (PARTITION BY <%= keys %> ORDER BY c.<%= time.name %>)
      FROM (
        SELECT <%= list(target.columns, "$name") %>, <%= changes.count %> FROM <%= changes.table %>
        WHERE <%= changes.count %> > 0
        UNION ALL
        SELECT <%= list(target.columns, "$old") %>, 1
        FROM (SELECT <%= keys %> FROM <%= changes.table %> AS c
              GROUP BY <%= keys %> HAVING min(c.<%= changes.count %>) > 0) AS c
        <%= target.join %> <%= target.table %> AS t
        WHERE <%= held %>) AS c
    ]]></sql>
  </step>

  <step name="Check that each row has a time" when="later" if="time">
    <fail-if><![CDATA[
      SELECT <%= keys %> FROM <%= work.seen.table %> AS c
      WHERE c.<%= time.name %> IS NULL<%= list(stand_ins, " AND NOT $item", "") %>
      LIMIT 1
    ]]></fail-if>
    <message><![CDATA[
      The row for “<%= target.name %>” with the key {row} has NULL in “<%= time.title %>”, so its version has no time. Mend the source, or map a time for such rows with coalesce().
    ]]></message>
  </step>

  <step name="Check that the times differ" when="later" if="time">
    <fail-if><![CDATA[
      SELECT <%= keys %>, c.<%= time.name %> FROM <%= work.seen.table %> AS c
      GROUP BY <%= keys %>, c.<%= time.name %> HAVING sum(c.mr_copies) > 1
      LIMIT 1
    ]]></fail-if>
    <message><![CDATA[
      Two versions for “<%= target.name %>” have the same key and time: {row}. Mend the source, or map a finer time.
    ]]></message>
  </step>

  <!-- That the column was added later is no change to a member. -->
  <step name="Mark older members as real" when="later" pass="full" if="inferred">
    <sql><![CDATA[
      <%= update(rows, inferred.assigned .. " = false", newest .. " AND " .. changes.match
        .. " AND t." .. inferred.name .. " IS NULL AND NOT c." .. inferred.name) %>
    ]]></sql>
  </step>

  <step name="Complete the members that only stood in" when="later" counts="updated" if="#in_place > 0">
    <sql><![CDATA[
      <%= update(rows, list(target.values, "$assigned = $new") .. changes.set_own,
        oldest .. " AND " .. held .. "\n  AND (" .. table.concat(in_place, " OR ") .. ")\n  AND "
        .. differ(target.values)) %>
    ]]></sql>
  </step>

  <!-- A new design gives other values for the same time, through no fault of the source. -->
  <step name="Check that each change has a new time" when="later" if="time and option.ties == 'error'">
    <fail-if><![CDATA[
      SELECT <%= keys %>, c.<%= time.name %>
      FROM <%= work.seen.table %> AS c <%= target.join %> <%= target.table %> AS t
      WHERE <%= newest %> AND <%= held %> AND c.<%= time.name %> = <%= time.old %>
        AND <%= differ(tracked) %> AND NOT <%= target.redesigned %>
      LIMIT 1
    ]]></fail-if>
    <message><![CDATA[
      Two versions for “<%= target.name %>” have the same key and time: {row}. The row changed, and “<%= time.title %>” did not. Mend the source, or take such a change to be just later with “millrace set <%= mapping %> option.ties later”.
    ]]></message>
  </step>

  <step name="Close the versions of the rows that left" when="later" counts="deleted">
    <sql><![CDATA[
      <%= update("(SELECT " .. keys .. " FROM " .. changes.table .. " AS c GROUP BY " .. keys
        .. " HAVING max(c." .. changes.count .. ") < 0)", close, held) %>
    ]]></sql>
  </step>

  <step name="Close the versions that changed" when="later" counts="updated" if="not time and #tracked > 0">
    <sql><![CDATA[<%= update(rows, close, newest .. " AND " .. held .. "\n  AND " .. differ(tracked)) %>]]></sql>
  </step>

  <!-- A version never begins before the last one ended, whatever the clock has done since. -->
  <step name="Open the new versions" when="later" counts="inserted" if="not time">
    <sql><![CDATA[
      <%= insert %>
      SELECT <%= list(target.columns, "$new") %><%= list(stamps, ", $new", "") %>, <%= number.new %>,
        <%= stored(from, "coalesce((SELECT " .. later(clock.now, "max(" .. to.old .. ")") .. " FROM "
          .. target.table .. " AS t WHERE " .. changes.match .. " HAVING count(*) > 0), "
          .. dawn(clock.now) .. ")") %>, NULL
      FROM <%= rows %> AS c
      WHERE <%= newest %> AND NOT EXISTS (SELECT 1 FROM <%= target.table %> AS t WHERE <%= held %>)
    ]]></sql>
  </step>

  <!-- A first version was only taken to reach back. If an older row comes, that one does instead, and
       this one begins at the first time that is known to have its values. -->
  <step name="Make room for older first versions" when="later" if="time and since">
    <sql><![CDATA[
      <%
        local displaced = "SELECT " .. number.old .. " AS mr_version, " .. to.old .. " AS mr_to, " .. time.old
          .. " AS " .. time.name .. ",\n    min(CASE WHEN NOT (" .. differ(tracked) .. ") THEN c.mr_time END) AS mr_seen"
          .. "\n  FROM " .. work.seen.table .. " AS c " .. target.join .. " " .. target.table .. " AS t\n  WHERE "
          .. "c.mr_age > 1 AND " .. changes.match .. " AND " .. from.old .. " <= " .. since .. " AND " .. from.old
          .. " < c.mr_time\n  GROUP BY 1, 2, 3 HAVING max(CASE WHEN " .. oldest .. " AND c." .. time.name .. " < "
          .. time.old .. " AND " .. differ(tracked) .. " THEN 1 ELSE 0 END) = 1"
      %>
      <%= update("(SELECT c.mr_version, c.mr_to, " .. earlier(clock.time, "c.mr_seen") .. " AS mr_from FROM (\n  "
        .. displaced .. ") AS c)", from.assigned .. " = " .. stored(from, "c.mr_from"),
        "t." .. number.name .. " = c.mr_version AND (c.mr_to IS NULL OR c.mr_from < c.mr_to)") %>
    ]]></sql>
  </step>

  <!-- Each key's events are put in order: the end of a version (0), a row of the result (1) and the
       start of a version (2). A row starts one unless it repeats the event before it, or one starts
       then already. Each then lasts until the next event. The newest row must end up current, so it
       comes after all that is on record, even if its time does not. -->
  <step name="Place the rows among the versions" when="later" if="time">
    <sql><![CDATA[
      <%
        local columns = list(target.columns, "c.$name")
        local order = "PARTITION BY " .. keys .. " ORDER BY c.mr_from, c.mr_kind"
        local versions = "FROM " .. work.seen.table .. " AS c " .. target.join .. " " .. target.table
          .. " AS t WHERE " .. newest .. " AND " .. changes.match
        local function last(column, where)
          return "(SELECT max(" .. column.old .. ") FROM " .. target.table .. " AS t WHERE " .. where .. ")"
        end
        local tied = option.ties ~= "now" and "NULL" or last(from, held .. " AND c." .. time.name .. " = " .. time.old
          .. " AND " .. differ(tracked) .. " AND NOT " .. target.redesigned)
      %>
      INSERT INTO <%= work.spans.table %>
      SELECT <%= columns %>, c.mr_version,
        CASE WHEN c.mr_before IS NULL THEN <%= dawn("c.mr_from") %> ELSE c.mr_from END, c.mr_next
      FROM (
        SELECT c.*, lead(c.mr_from) OVER (<%= order %>) AS mr_next
        FROM (
          SELECT c.*, lag(c.mr_kind) OVER w AS mr_before, lead(c.mr_from) OVER w AS mr_after,
            CASE WHEN 1 = 1<%= list(tracked, " AND c.$name " .. target.same .. " lag(c.$name) OVER w", "") %>
              THEN 1 ELSE 0 END AS mr_same
          FROM (
            SELECT <%= list(target.columns, "$old AS $name") %>, 2 AS mr_kind, <%= number.old %> AS mr_version,
              <%= from.old %> AS mr_from, <%= to.old %> AS mr_to
            <%= versions %>
            UNION ALL
            SELECT <%= list(target.columns, "$old") %>, 0, NULL, <%= to.old %>, NULL
            <%= versions %> AND t.<%= to.name %> IS NOT NULL
            UNION ALL
            SELECT <%= columns %>, 1, NULL,
              CASE WHEN c.mr_tied AND <%= clock.now %> > c.mr_time AND <%= clock.now %> > c.mr_open THEN <%= clock.now %>
                WHEN c.mr_open IS NOT NULL THEN <%= later("c.mr_time", after("c.mr_open")) %>
                WHEN c.mr_time <= c.mr_closed THEN <%= later(clock.now, "c.mr_closed") %>
                ELSE c.mr_time END, NULL
            FROM (SELECT c.*, <%= last(from, held) %> AS mr_open, <%= last(to, changes.match) %> AS mr_closed,
                    <%= tied %> IS NOT NULL AS mr_tied
                  FROM <%= work.seen.table %> AS c WHERE <%= newest %>) AS c
            UNION ALL
            SELECT <%= columns %>, 1, NULL, c.mr_time, NULL FROM <%= work.seen.table %> AS c WHERE c.mr_age > 1
          ) AS c
          WINDOW w AS (<%= order %>)) AS c
        WHERE c.mr_kind <> 1 OR NOT (c.mr_same = 1 AND coalesce(c.mr_before, 0) > 0
                                     OR c.mr_after <%= target.same %> c.mr_from)) AS c
      WHERE c.mr_kind = 1 OR (c.mr_kind = 2 AND NOT (c.mr_next <%= target.same %> c.mr_to))
    ]]></sql>
  </step>

  <step name="End the versions that are followed" when="later" counts="updated" if="time">
    <sql><![CDATA[
      <%= update(work.spans.table, to.assigned .. " = " .. stored(to, "c.mr_to") .. ", " .. mark.assigned
        .. " = false", "t." .. number.name .. " = c.mr_version") %>
    ]]></sql>
  </step>

  <step name="Add the new versions" when="later" counts="inserted" if="time">
    <sql><![CDATA[
      <%= insert %>
      SELECT <%= list({ table.unpack(target.columns, 1, #target.columns - 1) }, "$new") %>,
        c.mr_to IS NULL<%= list(stamps, ", $new", "") %>, <%= list({ keys .. ", c.mr_from" }, number.next) %>,
        <%= stored(from, "c.mr_from") %>, <%= stored(to, "c.mr_to") %>
      FROM <%= work.spans.table %> AS c WHERE c.mr_version IS NULL
    ]]></sql>
  </step>

  <step name="Note the time of rows that are otherwise the same" when="later" counts="updated" if="time">
    <sql><![CDATA[
      <%= update(rows, time.assigned .. " = " .. time.new,
        newest .. " AND " .. held .. " AND " .. differ({ time })) %>
    ]]></sql>
  </step>

  <!-- An inferred row knows nothing that older versions should forget their values for. -->
  <step name="Overwrite the columns that keep no history" when="later" counts="updated"
        if="#overwritten > 0">
    <sql><![CDATA[
      <%= update(rows, list(overwritten, "$assigned = $new") .. changes.set_own,
        newest .. " AND " .. changes.match .. "\n  AND " .. differ(overwritten)
        .. (inferred and "\n  AND (" .. target.current .. " OR NOT " .. is_inferred("c." .. inferred.name) .. ")" or "")) %>
    ]]></sql>
  </step>
</module>
