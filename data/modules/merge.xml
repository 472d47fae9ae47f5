<module name="merge" kind="integrate" follows="updates">
  <description>
    The target takes inserts and updates. Rows that left the result stay, flagged if you wish.
  </description>

  <option name="flag" title="Deleted flag">
    The name of a column that is added to the target, and is true in rows that left the result.
  </option>
  <option name="deleted-at" title="Time of deletion">
    The name of one that says when they left. It goes with the flag, and is NULL in rows that return.
  </option>
  <option name="surrogate" title="Surrogate key">
    The name of a column that is added to the target, and gives each row a number for good.
  </option>
  <option name="sequence" title="Shared sequence">A name under which several targets share one run of those numbers.</option>
  <option name="unknown" title="Unknown member">
    Adds the unknown member: a row with the number -1, no key, and this label in its other texts.
  </option>
  <column name="flag" option="flag" type="boolean" current="false"/>
  <column name="deleted_at" option="deleted-at" type="timestamptz"/>
  <column name="surrogate" option="surrogate" type="integer" sequence="sequence" unknown="unknown"/>

  <lua><![CDATA[
    if not target.keyed then
      fail("Cannot merge into “" .. target.name .. "”: it has no key. Give the mapping one with "
        .. "“millrace set " .. mapping .. " key COLUMNS”, or use the module sync or append.")
    end
    stamp = target.own.deleted_at or false
    if stamp and not target.mark then
      fail("The time of deletion in “" .. target.name .. "” needs a flag beside it. Add one with "
        .. "“millrace set " .. mapping .. " option.flag is_deleted”.")
    end
    flag = stamp and list({target.columns[#target.columns].assigned .. " = true, "
      .. stamp.assigned .. " = " .. list({clock.now}, stamp.store)}, changes.update_deleted) or changes.flag or ""
    update = "UPDATE " .. changes.update_tables .. "\nSET " .. list(target.values, "$assigned = $new")
      .. (stamp and ", " .. stamp.assigned .. " = NULL" or "")
      .. changes.set_own .. changes.update_from .. "\nWHERE " .. changes.updated
  ]]></lua>

  <step name="Create the target" when="set-up">
    <sql><![CDATA[<%= target.create %>]]></sql>
  </step>

  <step name="Spell the keys one way" when="set-up" pass="full" if="target.respell">
    <sql><![CDATA[<%= target.respell %>]]></sql>
  </step>

  <step name="Load all rows" when="first" counts="inserted">
    <read><![CDATA[<%= result.stream %>]]></read>
    <into><![CDATA[<%= target.table %>]]></into>
  </step>

  <step name="Index the key" pass="full" if="target.create_key">
    <sql><![CDATA[<%= target.create_key %>]]></sql>
    <!-- Only so that the next check can name the key. -->
    <on-conflict><![CDATA[<%= target.create_index %>]]></on-conflict>
  </step>

  <step name="Check the key" when="first" if="target.duplicates">
    <fail-if><![CDATA[<%= target.duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Check the key of the rows there" when="later" pass="full"
        if="target.repeated and target.duplicates">
    <fail-if><![CDATA[<%= target.duplicates %>]]></fail-if>
    <message><![CDATA[
      “<%= target.name %>” already holds several rows with the key {row}. Delete all but one, or choose another key.
    ]]></message>
  </step>

  <step name="Check the key" when="later">
    <fail-if><![CDATA[<%= changes.duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Flag the rows that left" when="later" counts="deleted" if="target.mark">
    <sql><![CDATA[<%= flag %>]]></sql>
  </step>

  <step name="Update the rows that differ" when="later" counts="updated" if="#target.values > 0">
    <sql><![CDATA[<%= update %>]]></sql>
    <!-- Two rows may swap values that are under a unique index. -->
    <on-conflict><![CDATA[
      <% if changes.set_aside then %>
      <%= changes.set_aside %>;
      <% end %>
      <%= update %>
    ]]></on-conflict>
  </step>

  <step name="Insert the new rows" when="later" counts="inserted">
    <sql><![CDATA[
      <%= target.insert %>
      <%= target.technology == "postgresql" and "OVERRIDING SYSTEM VALUE" or "" %>
      <%= changes.inserted %>
    ]]></sql>
  </step>
</module>
