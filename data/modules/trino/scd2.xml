<module name="scd2" kind="integrate" technologies="trino" follows="versions" time="time">
  <description>
    The target, an Iceberg table, keeps each version of a row, with the time from which and until
    which it was valid.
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
  <option name="unknown" title="Unknown member">
    Adds the unknown member: a row with the number -1, no key, and this label in its other texts.
  </option>
  <option name="sequence" title="Shared sequence">Trino has no sequences, so this must stay unset.</option>
  <option name="since" title="First versions valid from">
    A date such as 1900-01-01, from which each key's first version is valid, so that old facts find it.
  </option>

  <column name="is_current" type="boolean" current="true"/>
  <column name="version_key" type="integer" sequence="sequence" unknown="unknown"/>
  <column name="valid_from" type="timestamptz"/>
  <column name="valid_to" type="timestamptz"/>

  <lua><![CDATA[
<?include trino/compare.lua?>

    if not target.keyed then
      fail("Cannot keep versions in “" .. target.name .. "”: it has no key. Give the mapping one with "
        .. "“millrace set " .. mapping .. " key COLUMNS”.")
    end
    if option.since and not clock.options.since then
      fail("The option “since” of “" .. target.name .. "” is “" .. option.since
        .. "”. Give a date such as 1900-01-01, or a date and a time.")
    end

    number, from, to = target.own.version_key, target.own.valid_from, target.own.valid_to
    mark = values[#values]
    current = "coalesce(t." .. mark.name .. ", TRUE)"
    function stored(column, sql) return list({ sql }, column.store) end
    if option.sequence then
      fail("“" .. target.name .. "” cannot share a sequence, as Trino has none. Remove that option.")
    end

    local listed = "," .. string.lower(option.overwrite or "") .. ","
    while string.find(listed, " ,") or string.find(listed, ", ") do
      listed = string.replace(string.replace(listed, " ,", ","), ", ", ",")
    end
    local time = false
    overwritten, tracked = {}, {}
    for i = 1, #values - 1 do
      local title = string.lower(values[i].title)
      if option.time and title == string.lower(option.time) then
        time = values[i]
      else
        table.insert(string.find(listed, "," .. title .. ",") and overwritten or tracked, values[i])
        listed = string.replace(listed, "," .. title .. ",", ",")
      end
    end
    if string.replace(listed, ",", "") ~= "" or (option.time and not time) then
      fail("The options “overwrite” and “time” of “" .. target.name .. "” must name mapped columns that "
        .. "are not in the key, nor in the other option.")
    end

    local keys = list(target.key, "c.$name")
    local unknown = option.unknown and "(" .. list(target.key, "$name IS NULL", " AND ") .. ")" or "FALSE"
    local function refuse(message) return "fail(" .. literal(message .. " Its key is ") .. " || " .. shown_key .. " || '.')" end

    -- When the row c became valid, and from when its version is, if it is the first of its key.
    local begins = clock.now
    if time then
      begins = "coalesce(" .. clock.time .. ", if(" .. unknown .. ", " .. clock.now .. ", "
        .. refuse("A row for “" .. target.name .. "” has NULL in “" .. time.title .. "”, so its version has no "
          .. "time. Mend the source, or map a time for such rows with coalesce().") .. "))"
    end
    dawn = "if(" .. unknown .. ", " .. clock.earliest .. ", "
      .. (option.since and "least(" .. begins .. ", " .. clock.options.since .. ")" or begins) .. ")"
    function numbered(order)
      return "if(" .. unknown .. ", -1, row_number() OVER (ORDER BY " .. order .. unknown .. ", " .. keys .. ")"
    end

    -- mr_turns: a version ends, or begins, or both.
    local changed = "NOT " .. unknown .. " AND " .. differ(tracked)
    if time and option.ties == "error" and not target.redesigned then
      changed = "if(" .. changed .. ", if(" .. new(time) .. " = " .. old(time) .. ", "
        .. refuse("A row for “" .. target.name .. "” changed, and “" .. time.title .. "” did not. Mend the source, "
          .. "or take such a change to be just later with “millrace set " .. mapping .. " option.ties later”.")
        .. ", TRUE), FALSE)"
    end
    local tied = time and option.ties == "now" and not target.redesigned and new(time) .. " = " .. old(time) or "FALSE"
    difference = compare(unequal, ",\n  count_if(mr_new) = 0 OR count_if(NOT mr_new) = 0 OR " .. changed
      .. " AS mr_turns, " .. tied .. " AS mr_tied")

    -- A version never begins before the last one ended, whatever the clock has done since. Numbers
    -- go on from the highest, which holds as long as the snapshot does.
    local ends = "if(c.mr_tied, greatest(" .. begins .. ", " .. clock.now .. "), if(c.mr_wanted > 0, " .. begins
      .. ", " .. clock.now .. "))"
    timed = "SELECT c.*, CASE WHEN " .. ends .. " > c.mr_open THEN " .. ends
      .. "\n  WHEN c.mr_open IS NOT NULL THEN c.mr_open + INTERVAL '0.001' SECOND\n  WHEN c.mr_wanted = 0 THEN " .. clock.now
      .. "\n  WHEN c.mr_closed IS NULL THEN " .. dawn .. "\n  WHEN " .. begins .. " <= c.mr_closed THEN greatest("
      .. clock.now .. ", c.mr_closed) ELSE " .. begins .. " END AS mr_at,\n  "
      .. numbered("c.mr_turns AND c.mr_wanted > 0 DESC, ") .. "\n  + (SELECT greatest(coalesce(max(" .. number.old
      .. "), 0), 0) FROM " .. target.table .. " AS t)) AS mr_number\nFROM (SELECT " .. keys
      .. list(values, ", arbitrary(c.$name) AS $name", "") .. ", c.mr_wanted, c.mr_held, c.mr_turns, c.mr_tied,\n  max("
      .. from.old .. ") FILTER (WHERE " .. current .. ") AS mr_open, max(" .. to.old .. ") AS mr_closed\nFROM ("
      .. difference .. ") AS c LEFT JOIN " .. target.table .. " AS t ON " .. matched .. "\nGROUP BY "
      .. keys .. ", c.mr_wanted, c.mr_held, c.mr_turns, c.mr_tied) AS c"
  ]]></lua>

<?include trino/steps.inc?>

  <step name="Create the target with all rows" when="first" counts="inserted" if="not dry_run">
    <sql><![CDATA[
      CREATE TABLE <%= created %> AS
      SELECT <%= list(target.columns, "$stored AS $name") .. audit.columns %>,
        <%= numbered("") %>) AS <%= number.name %>,
        <%= stored(from, dawn) %> AS <%= from.name %>, <%= stored(to, "NULL") %> AS <%= to.name %>
      FROM <%= rows %>
    ]]></sql>
  </step>

  <step name="Compare the result with the target" when="later" if="not dry_run">
    <sql><![CDATA[<%= keep(timed) %>]]></sql>
  </step>

  <step name="Count the changes" when="later">
    <bind><![CDATA[
      SELECT count_if(mr_wanted > 0 AND mr_turns), count_if(mr_wanted > 0 AND mr_held > 0),
        count_if(mr_wanted = 0)
      FROM <%= kept(difference) %>
    ]]></bind>
  </step>

  <!-- Step 0 finds the versions of a key, and step 1 adds one. -->
  <step name="Close and open the versions" when="later" if="not dry_run">
    <sql><![CDATA[
      MERGE INTO <%= target.table %> AS t
      USING (
        SELECT *, 0 AS mr_step FROM <%= due %>
        UNION ALL
        SELECT *, 1 FROM <%= changes.table %> WHERE mr_turns AND mr_wanted > 0
      ) AS c
      ON c.mr_step = 0 AND <%= matched %>
      WHEN MATCHED AND c.mr_turns AND <%= current %> THEN UPDATE SET <%= mark.name %> = FALSE,
        <%= to.name %> = <%= stored(to, "c.mr_at") %><%= list(overwritten, ",\n  $name = if(c.mr_wanted > 0, $stored, t.$name)", "") .. audit.set %>
      WHEN MATCHED AND <%= current %> THEN UPDATE SET <%= list(values, "$name = $stored") .. audit.set %>
      <% if #overwritten > 0 then %>
      WHEN MATCHED AND c.mr_wanted > 0 AND (<%= list(overwritten, "t.$name IS DISTINCT FROM $stored", " OR ") %>)
        THEN UPDATE SET <%= list(overwritten, "$name = $stored") .. audit.set %>
      <% end %>
      WHEN NOT MATCHED AND c.mr_step = 1 THEN INSERT (<%= names .. audit.names %>, <%= number.name %>, <%= from.name %>)
        VALUES (<%= list(target.columns, "$stored") .. audit.values %>, c.mr_number, <%= stored(from, "c.mr_at") %>)
    ]]></sql>
  </step>
</module>
