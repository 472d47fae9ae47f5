<module name="query" kind="capture" strategies="mini micro realtime" keeps="hash">
  <description>
    Finds changes by comparing the columns in use with their replica. It sees deletes and late
    commits, needs no stamp, and creates nothing in the source. A server sends checksums, and then
    only the ranges of rows that differ. It reads less of a datastore that is trusted, and only those
    files that have changed.
  </description>

  <lua><![CDATA[
    local columns = {}
    for _, column in ipairs(source.identity) do table.insert(columns, column) end
    for _, column in ipairs(source.values) do table.insert(columns, column) end

    local summed = declared.hashed
    local function rows(condition, last)
      return "SELECT " .. list(columns, "$read") .. (summed and ", " .. ranges.hash or "") .. (last or "")
        .. "\nFROM " .. source.table .. " s\nWHERE " .. condition .. (source.check and " AND " .. source.check or "")
    end

    local identified = #source.identity > 0
    local trust = identified and declared.trust or "nothing"
    if trust == "stamp" and not declared.stamp then
      fail("The stamp of “" .. source.name .. "” is trusted, but it has none. Name the column with “millrace set "
           .. source.name .. " stamp COLUMN”.")
    end

    local way = files and "files" or summed and "sums" or "compare"
    if trust == "stamp" and not declared.renumbers then way = "stamp" end
    if trust == "append-only" and (declared.stamp or declared.numbered) then way = "append" end
    local narrow = way == "stamp" or way == "append"
    local stamped = way == "sums" and identified and declared.stamp

    local mark = (narrow or stamped) and "s." .. (declared.stamp or source.identity[1]).name
    -- Some products behind ODBC have no booleans, no empty text, and no AS before a table's alias.
    local plain = source.technology == "odbc"
    local last, present = ":mr_mark", plain and ", 1" or ", true"
    -- SQLite compares a stamp as it is spelled, which need not be as a parameter of its type is.
    if source.technology == "sqlite" then
      last = "nullif(:mr_from, '')"
      if not declared.stamp or declared.stamp.numeric then last = "CAST(" .. last .. " AS NUMERIC)" end
    end
    local past = stamped and mark .. " > " .. last
    local rest = stamped and "(" .. past .. ") IS NOT TRUE" or "1 = 1"
    -- Only these are sure to come back from the target in a form that the source can compare.
    local between = identified and (source.identity[1].type == "integer" or source.identity[1].type == "text" and not plain)
  ]]></lua>

  <step name="list the files" on="source" pass="full" if="files">
    <read><![CDATA[<%= files.listing %>]]></read>
    <into><![CDATA[<%= files.table %>]]></into>
  </step>

  <step name="find the latest row" on="source" if="narrow or stamped">
    <watermark><![CDATA[SELECT max(<%= mark %>) FROM <%= source.table %> s]]></watermark>
  </step>

  <step name="copy all rows" on="source" pass="full">
    <read><![CDATA[<%= summed and rows("1 = 1") or source.query %>]]></read>
    <into><![CDATA[<%= replica.table %>]]></into>
  </step>

  <!-- Two streams in the same order are compared without a sort. -->
  <step name="compare with the replica" on="source" pass="changes" if="way == 'compare'">
    <read><![CDATA[
      <%= declared.numbered and rows("1 = 1") .. "\nORDER BY s." .. source.identity[1].name or source.query %>
    ]]></read>
    <except><![CDATA[<%= replica.query %>]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <!-- Checksums. The stamp only saves work: whatever it misses makes a range differ. -->

  <step name="fetch the rows past the stamp" on="source" pass="changes" if="stamped">
    <read><![CDATA[<%= rows(past, present) %>]]></read>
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
        FROM <%= source.table %> s WHERE <%= rest %> LIMIT <%= math.maxinteger %>) AS hashed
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

  <!-- A datastore that is trusted -->

  <step name="check the latest row" on="source" pass="changes" if="narrow">
    <resync-if><![CDATA[
      SELECT 1 FROM (SELECT max(<%= mark %>) AS latest FROM <%= source.table %> s) seen
      WHERE latest < <%= last %><%= plain and "" or " OR (latest IS NULL AND :mr_from <> '')" %>
    ]]></resync-if>
    <message><![CDATA[the latest row of “<%= source.name %>” is gone]]></message>
  </step>

  <step name="check for a latest row" pass="changes" if="narrow and plain">
    <resync-if><![CDATA[SELECT 1 WHERE (:mr_from = '') <> (:mr_to = '')]]></resync-if>
    <message><![CDATA[“<%= source.name %>” has its first rows, or has none left]]></message>
  </step>

  <!-- Each branch can use an index, which a condition with OR might not. -->
  <step name="fetch the latest rows" on="source" pass="changes" if="narrow">
    <read><![CDATA[
      <%= rows(mark .. (declared.stamp and " >= " or " > ") .. last, present) %>
      <% if not plain then %>
      UNION ALL
      <%= rows(":mr_from = '' AND " .. mark .. " IS NOT NULL", present) %>
      <% end %>
      <% if declared.stamp then %>
      UNION ALL
      <%= rows(mark .. " IS NULL", present) %>
      <% end %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="prepare for identities" when="set-up" if="way == 'stamp'">
    <sql><![CDATA[<%= work.identities.create %>]]></sql>
  </step>

  <step name="compare identities" on="source" pass="changes" if="way == 'stamp'">
    <read><![CDATA[
      SELECT <%= list(source.identity, "$read") %> FROM <%= source.table %> s
      ORDER BY <%= list(source.identity, "s.$name") %>
    ]]></read>
    <except><![CDATA[SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.table %>]]></except>
    <into><![CDATA[<%= work.identities.table %>]]></into>
  </step>

  <!-- The join gives NULLs of the right types. -->
  <step name="note the rows that went" pass="changes" if="way == 'stamp'">
    <read><![CDATA[
      SELECT <%= list(source.identity, "i.$replica") %><%= list(source.values, ", typed.$replica", "") %>, false
      FROM <%= work.identities.table %> AS i LEFT JOIN <%= replica.table %> AS typed ON false
      WHERE i.<%= work.identities.last %> < 0
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <step name="find the range of the new rows that were missed" pass="changes" if="way == 'stamp'">
    <bind><![CDATA[
      SELECT count(*)<%= between and list({ source.identity[1] }, ", min($replica), max($replica)") or "" %> FROM (
        SELECT <%= list(source.identity, "$replica") %> FROM <%= work.identities.table %>
        EXCEPT SELECT <%= list(source.identity, "$replica") %> FROM <%= replica.touched %>) AS missed
    ]]></bind>
  </step>

  <step name="fetch that range" on="source" pass="changes" given="mr_1" if="way == 'stamp'">
    <read><![CDATA[
      <%= rows((between and source.identity[1].read .. " BETWEEN :mr_2 AND :mr_3 AND " or "")
               .. mark .. " < " .. last, present) %>
    ]]></read>
    <into><![CDATA[<%= replica.touched %>]]></into>
  </step>

  <!-- Files -->

  <step name="prepare for the list of files" when="set-up" if="files">
    <sql><![CDATA[<%= files.changes.create %>]]></sql>
  </step>

  <step name="find the files that changed" on="source" pass="changes" if="files">
    <read><![CDATA[<%= files.listing %>]]></read>
    <except><![CDATA[SELECT file, mark FROM <%= files.table %>]]></except>
    <into><![CDATA[<%= files.changes.table %>]]></into>
  </step>

  <step name="compare those with the replica" on="source" pass="changes" if="files">
    <read><![CDATA[<%= files.changed_rows %>]]></read>
    <except><![CDATA[
      <% local changed = files.column .. " IN (SELECT file FROM " .. files.changes.table .. ")" %>
      SELECT <%= list(source.values, "$replica") %> FROM <%= replica.table %> WHERE <%= files.row_id
        and files.row_id .. " IN (SELECT " .. files.row_id .. " FROM " .. replica.table .. " WHERE " .. changed .. ")"
        or changed %>
    ]]></except>
    <into><![CDATA[<%= replica.changes %>]]></into>
  </step>

  <step name="remember those files" pass="changes" if="files">
    <sql><![CDATA[
      DELETE FROM <%= files.table %> WHERE file IN (SELECT file FROM <%= files.changes.table %>);
      INSERT INTO <%= files.table %> SELECT file, mark FROM <%= files.changes.table %>
      WHERE <%= files.changes.last %> > 0
    ]]></sql>
  </step>
</module>
