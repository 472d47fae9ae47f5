<module name="flip" kind="integrate">
  <description>
    Changes trickle into a table beside the target, and all reach it in one commit, so that reports
    stand still in between.
  </description>

  <option name="every" title="Flip every">
    How often to flip, as in 15m or 1d; or never, to leave it to “millrace turn”. Unset, each cycle flips.
  </option>
  <option name="least" title="Fewest rows" type="count">A flip that would leave fewer rows than this fails.</option>
  <side every="every"/>

  <lua><![CDATA[
    due = side and side.changes or changes
    update = "UPDATE " .. due.update_tables .. "\nSET " .. list(target.values, "$assigned = $new")
      .. due.set_own .. due.update_from .. "\nWHERE " .. (due.updated or "")
    -- A chunk of a backfill sees only its own days, which may well have no rows.
    least = not target.chunk and option.least or 0
    too_few = "SELECT count(*) FROM (SELECT 1 AS one FROM " .. target.table .. " AS t WHERE "
      .. (target.scope or "true") .. " LIMIT " .. least .. ") AS t HAVING count(*) < " .. least
    too_few_message = "“" .. target.name .. "” stays as it is, since it would have only {row} rows "
      .. "of at least " .. least .. ". Check the sources, or lower the option “least”."
  ]]></lua>

  <step name="Create the target" when="set-up">
    <sql><![CDATA[<%= target.create %>]]></sql>
  </step>

  <step name="Create the side table" when="set-up" pass="full" if="side">
    <sql><![CDATA[<%= side.create %>]]></sql>
  </step>

  <step name="Spell the keys one way" when="set-up" pass="full" if="target.respell">
    <sql><![CDATA[<%= target.respell %>]]></sql>
  </step>

  <step name="Delete repeats of a key" when="set-up" pass="full" counts="deleted"
        if="target.repeated">
    <sql><![CDATA[<%= target.delete_repeated %>]]></sql>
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

  <step name="Check the key" when="later" if="target.keyed">
    <fail-if><![CDATA[<%= (side or changes).duplicates %>]]></fail-if>
    <message><![CDATA[<%= duplicate_key %>]]></message>
  </step>

  <step name="Drop what the changes supersede" when="later" if="side">
    <sql><![CDATA[<%= side.delete_changed %>]]></sql>
  </step>

  <step name="Gather the rows that left" when="later" counts="deleted" if="side">
    <sql><![CDATA[<%= side.add_deleted %>]]></sql>
  </step>

  <step name="Gather the rows that differ" when="later" counts="updated" if="side">
    <sql><![CDATA[<%= side.add_updated %>]]></sql>
  </step>

  <step name="Gather the new rows" when="later" counts="inserted" if="side">
    <sql><![CDATA[<%= side.add_inserted %>]]></sql>
  </step>

  <step name="Delete the rows that left" when="turn" counts="deleted">
    <sql><![CDATA[<%= due.delete %>]]></sql>
  </step>

  <step name="Update the rows that differ" when="turn" counts="updated"
        if="target.keyed and #target.values > 0">
    <sql><![CDATA[<%= update %>]]></sql>
    <!-- Two rows may swap values that are under a unique index. -->
    <on-conflict><![CDATA[
      <% if due.set_aside then %>
      <%= due.set_aside %>;
      <% end %>
      <%= update %>
    ]]></on-conflict>
  </step>

  <step name="Insert the new rows" when="turn" counts="inserted">
    <sql><![CDATA[
      <%= target.insert %>
      <%= target.technology == "postgresql" and "OVERRIDING SYSTEM VALUE" or "" %>
      <%= due.inserted %>
    ]]></sql>
  </step>

  <!-- TRUNCATE would show an empty table to older snapshots, or commit. -->
  <step name="Empty the side table" when="turn" if="side">
    <sql><![CDATA[DELETE FROM <%= side.table %>]]></sql>
  </step>

  <step name="Count the rows" when="first" if="least > 0">
    <fail-if><![CDATA[<%= too_few %>]]></fail-if>
    <message><![CDATA[<%= too_few_message %>]]></message>
  </step>

  <step name="Count the rows" when="turn" if="least > 0">
    <fail-if><![CDATA[<%= too_few %>]]></fail-if>
    <message><![CDATA[<%= too_few_message %>]]></message>
  </step>
</module>
