<module name="flag" kind="capture" strategies="mini micro realtime" needs="flag"
        keeps="hash" technologies="sqlite postgresql mariadb">
  <description>
    Reads the rows whose changed-flag is set, and clears it after the target has committed, in the
    rows that still have the values that were read. It finds deletes by comparing identities, or
    on a server by checksums.
  </description>

  <!-- The table mr_flag says who may clear the flags of a table, and counts the times that they
       were. A target's position is that count, or one more while it has flags to clear. With any
       other, someone cleared flags that this target has not seen. A server needs no such table, as
       its checksums find whatever the flags do not. -->
  <lua><![CDATA[
    local columns = {}
    for _, column in ipairs(source.identity) do table.insert(columns, column) end
    for _, column in ipairs(source.values) do table.insert(columns, column) end

    local summed = declared.hashed
    local function rows(condition, last)
      return "SELECT " .. list(columns, "$read") .. (summed and ", " .. ranges.hash or "") .. (last or "")
        .. "\nFROM " .. source.table .. " AS s\nWHERE " .. condition .. (source.check and " AND " .. source.check or "")
    end

    local flag = declared.flag
    for _, column in ipairs(columns) do
      if column.title == flag.title then
        fail("The flag “" .. flag.title .. "” of “" .. source.name .. "” is cleared after each load, "
             .. "so no mapping can load it. Leave that column out.")
      end
    end
    if not flag.numeric and not declared.flag_clear then
      fail("The flag “" .. flag.title .. "” of “" .. source.name .. "” is no number. Say what it holds when it "
           .. "is clear, as in “millrace set " .. source.name .. " flag-clear N”.")
    end

    local clear = literal(declared.flag_clear or "0")
    if flag.numeric and source.technology ~= "postgresql" then clear = tonumber(declared.flag_clear or "0") or clear end
    -- Unlike <>, this can use an index.
    local flagged = "(s." .. flag.name .. " < " .. clear .. " OR s." .. flag.name .. " > " .. clear .. ")"
    local resource = "lower(" .. literal(source.resource .. "." .. flag.title) .. ")"
    local mine = "flag = " .. resource .. " AND subscriber = :mr_subscriber"
    local due = mine .. " AND clearings = CAST(nullif(:mr_to, '') AS BIGINT) - 1"
    local narrow = not declared.renumbers
    local by_identity = narrow and not summed
    local rest = flagged .. " IS NOT TRUE"
    -- Only these are sure to come back from the target in a form that the source can compare.
    local between = source.identity[1].type == "integer" or source.identity[1].type == "text"
    local loaded = summed and flagged .. " AND " .. ranges.hash .. " IN (SELECT "
      .. work.source_hashes.last .. " FROM " .. work.source_hashes.table .. ")"
  ]]></lua>

  <step name="prepare for flagged rows" when="set-up">
    <sql><![CDATA[<%= work.rows.create %>]]></sql>
  </step>

  <step name="look for the record of the flags" on="source" when="check" if="not summed">
    <resync-if><![CDATA[SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'mr_flag')]]></resync-if>
    <message><![CDATA[the record of who clears the flags of “<%= source.name %>” is gone]]></message>
  </step>

  <step name="take over the flags" on="source" when="subscribe" if="not summed">
    <sql><![CDATA[
      CREATE TABLE IF NOT EXISTS mr_flag (
        flag TEXT PRIMARY KEY, subscriber TEXT NOT NULL, label TEXT NOT NULL, clearings BIGINT NOT NULL);
      INSERT INTO mr_flag VALUES (<%= resource %>, :mr_subscriber, :mr_label, 0)
      ON CONFLICT (flag) DO UPDATE
      SET subscriber = excluded.subscriber, label = excluded.label, clearings = mr_flag.clearings + 2
    ]]></sql>
  </step>

  <step name="check who cleared the flags" on="source" pass="changes" if="not summed">
    <resync-if><![CDATA[
      SELECT 1 WHERE NOT EXISTS (
        SELECT 1 FROM mr_flag
        WHERE <%= mine %> AND CAST(nullif(:mr_from, '') AS BIGINT) - clearings IN (0, 1))
    ]]></resync-if>
    <message><![CDATA[another load group has taken the flags of “<%= source.name %>”, or a database was restored]]></message>
  </step>

  <!-- Any new value calls for an acknowledgement. -->
  <step name="look for flags" on="source" if="summed">
    <watermark><![CDATA[SELECT CURRENT_TIMESTAMP(6) FROM <%= source.table %> AS s WHERE <%= flagged %> LIMIT 1]]></watermark>
  </step>

  <step name="look for flags" on="source" if="not summed">
    <watermark><![CDATA[
      SELECT clearings + (SELECT count(*) FROM (
        SELECT 1 FROM <%= source.table %> AS s WHERE <%= flagged %> LIMIT 1) AS one)
      FROM mr_flag WHERE <%= mine %>
    ]]></watermark>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= summed and rows("true") or source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <step name="forget the rows of the last cycle">
    <sql><![CDATA[DELETE FROM <%= work.rows.table %>]]></sql>
  </step>

  <step name="fetch the flagged rows" on="source">
    <read><![CDATA[<%= rows(flagged) %>]]></read>
    <into><![CDATA[<%= work.rows.table %>]]></into>
  </step>

  <step name="note them" pass="changes" if="narrow">
    <read><![CDATA[SELECT w.*, true FROM <%= work.rows.table %> AS w]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="choose the number of ranges" pass="changes" if="summed">
    <bind><![CDATA[<%= ranges.count %>]]></bind>
  </step>

  <!-- LIMIT has each hash computed once. -->
  <step name="compare checksums" on="source" pass="changes" if="summed">
    <read><![CDATA[
      SELECT <%= ranges.sums %> FROM (
        SELECT <%= ranges.range %> AS mr_range, <%= ranges.hash %> AS mr_hash
        FROM <%= source.table %> AS s WHERE <%= rest %> LIMIT <%= math.maxinteger %>) AS hashed
      GROUP BY mr_range
    ]]></read>
    <except><![CDATA[<%= ranges.kept_sums %>]]></except>
    <into><![CDATA[<%= ranges.table %>]]></into>
  </step>

  <step name="list the ranges that differ" pass="changes" if="summed">
    <bind-list><![CDATA[<%= ranges.differing %>]]></bind-list>
  </step>

  <step name="compare those with the replica" on="source" pass="changes" given="mr_list" if="summed">
    <read><![CDATA[<%= rows(rest .. " AND " .. ranges.differs) %>]]></read>
    <except><![CDATA[<%= ranges.kept_rows %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="prepare for identities" when="set-up" if="by_identity">
    <sql><![CDATA[<%= work.identities.create %>]]></sql>
  </step>

  <step name="compare identities" on="source" pass="changes" if="by_identity">
    <read><![CDATA[
      SELECT <%= list(source.identity, "$read") %> FROM <%= source.table %> AS s
      ORDER BY <%= list(source.identity, "s.$name") %>
    ]]></read>
    <except><![CDATA[SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.table %>]]></except>
    <into><![CDATA[<%= work.identities.table %>]]></into>
  </step>

  <!-- The join gives NULLs of the right types. -->
  <step name="note the rows that went" pass="changes" if="by_identity">
    <read><![CDATA[
      SELECT <%= list(source.identity, "i.$replica") %><%= list(source.values, ", typed.$replica", "") %>, false
      FROM <%= work.identities.table %> AS i LEFT JOIN <%= replica.table %> AS typed ON false
      WHERE i.<%= work.identities.last %> < 0
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="find the range of the new rows that were missed" pass="changes" if="by_identity">
    <bind><![CDATA[
      SELECT count(*)<%= between and list({ source.identity[1] }, ", min($replica), max($replica)") or "" %> FROM (
        SELECT <%= list(source.identity, "$replica") %> FROM <%= work.identities.table %>
        EXCEPT SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.touched %>) AS missed
    ]]></bind>
  </step>

  <step name="fetch that range" on="source" pass="changes" given="mr_1" if="by_identity">
    <read><![CDATA[
      <%= rows((between and source.identity[1].read .. " BETWEEN :mr_2 AND :mr_3 AND " or "") .. rest, ", true") %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="compare with the replica" on="source" pass="changes" if="not narrow">
    <read><![CDATA[<%= source.query %>]]></read>
    <except><![CDATA[<%= replica.query %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="prepare for the loaded rows" on="source" when="acknowledge">
    <sql><![CDATA[<%= (summed and work.source_hashes or work.source_rows).create %>]]></sql>
  </step>

  <step name="hand back the loaded rows" when="acknowledge">
    <read><![CDATA[SELECT <%= summed and work.rows.last or "*" %> FROM <%= work.rows.table %>]]></read>
    <into><![CDATA[<%= (summed and work.source_hashes or work.source_rows).table %>]]></into>
  </step>

  <!-- Waiting for a row while holding others could deadlock the source's own writers. One that is
       skipped keeps its flag until the next cycle. MariaDB would lock all rows that it scans, so it
       takes them one by one. -->
  <step name="clear their flags" on="source" when="acknowledge" if="summed">
    <sql><![CDATA[
      <% local key = list(source.identity, "s.$name") %>
      <% if source.technology == "mariadb" then %>
      <% local same = list(source.identity, "s.$name = mr_row.$name", " AND ") %>
      BEGIN NOT ATOMIC
        DECLARE mr_free INT;
        FOR mr_row IN (SELECT <%= key %>, <%= ranges.hash %> AS mr_loaded FROM <%= source.table %> AS s WHERE <%= loaded %>) DO
          SELECT COUNT(*) INTO mr_free FROM <%= source.table %> AS s WHERE <%= same %> FOR UPDATE SKIP LOCKED;
          IF mr_free > 0 THEN
            UPDATE <%= source.table %> AS s SET <%= flag.name %> = <%= clear %>
            WHERE <%= same %> AND <%= ranges.hash %> = mr_row.mr_loaded;
          END IF;
        END FOR;
      END;
      <% else %>
      UPDATE <%= source.table %> AS s SET <%= flag.name %> = <%= clear %>
      WHERE (<%= key %>) IN (
        SELECT <%= key %> FROM <%= source.table %> AS s WHERE <%= loaded %> FOR NO KEY UPDATE OF s SKIP LOCKED);
      <% end %>
      DELETE FROM <%= work.source_hashes.table %>
    ]]></sql>
  </step>

  <step name="clear their flags" on="source" when="acknowledge" if="not summed">
    <sql><![CDATA[
      UPDATE <%= source.table %> AS s SET <%= flag.name %> = <%= clear %>
      FROM <%= work.source_rows.table %> AS w
      WHERE <%= list(source.identity, "$read = w.$replica", " AND ") %>
        <%= list(source.values, "AND $read IS NOT DISTINCT FROM w.$replica", "\n  ") %>
        AND EXISTS (SELECT 1 FROM mr_flag WHERE <%= due %>);
      UPDATE mr_flag SET clearings = clearings + 1 WHERE <%= due %>;
      DELETE FROM <%= work.source_rows.table %>
    ]]></sql>
  </step>
</module>
