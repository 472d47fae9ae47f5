<module name="flag" kind="capture" strategies="mini micro realtime" needs="flag"
        technologies="sqlite">
  <description>
    Reads the rows whose changed-flag is set, and clears it after the target has committed, in the
    rows that still have the values that were read. It finds deletes by comparing identities.
  </description>

  <!-- The table mr_flag says who may clear the flags of a table, and counts the times that they
       were. A target's position is that count, or one more while it has flags to clear. With any
       other, someone cleared flags that this target has not seen. -->
  <lua><![CDATA[
    local columns = {}
    for _, column in ipairs(source.identity) do table.insert(columns, column) end
    for _, column in ipairs(source.values) do table.insert(columns, column) end

    local function rows(condition, last)
      return "SELECT " .. list(columns, "$read") .. (last or "") .. "\nFROM " .. source.table
        .. " AS s\nWHERE " .. condition .. (source.check and " AND " .. source.check or "")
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
    if flag.numeric then clear = tonumber(declared.flag_clear or "0") or clear end
    -- Unlike <>, this can use an index.
    local flagged = "(s." .. flag.name .. " < " .. clear .. " OR s." .. flag.name .. " > " .. clear .. ")"
    local resource = "lower(" .. literal(source.resource .. "." .. flag.title) .. ")"
    local mine = "flag = " .. resource .. " AND subscriber = :mr_subscriber"
    local due = mine .. " AND clearings = CAST(nullif(:mr_to, '') AS BIGINT) - 1"
    local narrow = not declared.renumbers
  ]]></lua>

  <step name="prepare for flagged rows" when="set-up">
    <sql><![CDATA[<%= work.rows.create %>]]></sql>
  </step>

  <step name="look for the record of the flags" on="source" when="check">
    <resync-if><![CDATA[SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'mr_flag')]]></resync-if>
    <message><![CDATA[the record of who clears the flags of “<%= source.name %>” is gone]]></message>
  </step>

  <step name="take over the flags" on="source" when="subscribe">
    <sql><![CDATA[
      CREATE TABLE IF NOT EXISTS mr_flag (
        flag TEXT PRIMARY KEY, subscriber TEXT NOT NULL, label TEXT NOT NULL, clearings BIGINT NOT NULL);
      INSERT INTO mr_flag VALUES (<%= resource %>, :mr_subscriber, :mr_label, 0)
      ON CONFLICT (flag) DO UPDATE
      SET subscriber = excluded.subscriber, label = excluded.label, clearings = mr_flag.clearings + 2
    ]]></sql>
  </step>

  <step name="check who cleared the flags" on="source" pass="changes">
    <resync-if><![CDATA[
      SELECT 1 WHERE NOT EXISTS (
        SELECT 1 FROM mr_flag
        WHERE <%= mine %> AND CAST(nullif(:mr_from, '') AS BIGINT) - clearings IN (0, 1))
    ]]></resync-if>
    <message><![CDATA[another load group has taken the flags of “<%= source.name %>”, or a database was restored]]></message>
  </step>

  <step name="look for flags" on="source">
    <watermark><![CDATA[
      SELECT clearings + (SELECT count(*) FROM (
        SELECT 1 FROM <%= source.table %> AS s WHERE <%= flagged %> LIMIT 1) AS one)
      FROM mr_flag WHERE <%= mine %>
    ]]></watermark>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= source.query %>]]></read>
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
    <read><![CDATA[SELECT *, true FROM <%= work.rows.table %>]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="prepare for identities" when="set-up" if="narrow">
    <sql><![CDATA[<%= work.identities.create %>]]></sql>
  </step>

  <step name="compare identities" on="source" pass="changes" if="narrow">
    <read><![CDATA[
      SELECT <%= list(source.identity, "$read") %> FROM <%= source.table %> AS s
      ORDER BY <%= list(source.identity, "s.$name") %>
    ]]></read>
    <except><![CDATA[SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.table %>]]></except>
    <into><![CDATA[<%= work.identities.table %>]]></into>
  </step>

  <step name="note the rows that went" pass="changes" if="narrow">
    <read><![CDATA[
      SELECT <%= list(source.identity, "$replica") %><%= list(source.values, ", NULL", "") %>, false
      FROM <%= work.identities.table %> WHERE <%= work.identities.last %> < 0
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="find the range of the new rows that were missed" pass="changes" if="narrow">
    <bind><![CDATA[
      SELECT min(<%= source.identity[1].replica %>), max(<%= source.identity[1].replica %>) FROM (
        SELECT <%= list(source.identity, "$replica") %> FROM <%= work.identities.table %>
        EXCEPT SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.touched %>) AS missed
    ]]></bind>
  </step>

  <step name="fetch that range" on="source" pass="changes" if="narrow">
    <read><![CDATA[
      <%= rows(":mr_1 IS NOT NULL AND " .. source.identity[1].read .. " BETWEEN :mr_1 AND :mr_2 AND "
               .. flagged .. " IS NOT TRUE", ", true") %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="compare with the replica" on="source" pass="changes" if="not narrow">
    <read><![CDATA[<%= source.query %>]]></read>
    <except><![CDATA[<%= replica.query %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="prepare for the loaded rows" on="source" when="acknowledge">
    <sql><![CDATA[<%= work.source_rows.create %>]]></sql>
  </step>

  <step name="hand back the loaded rows" when="acknowledge">
    <read><![CDATA[SELECT * FROM <%= work.rows.table %>]]></read>
    <into><![CDATA[<%= work.source_rows.table %>]]></into>
  </step>

  <step name="clear their flags" on="source" when="acknowledge">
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
