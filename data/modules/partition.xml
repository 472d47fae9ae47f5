<module name="partition" kind="integrate">
  <description>
    A real-time partition: changes go to a small hot table, and roll over into the target on a
    schedule. One view over both mirrors the result.
  </description>

  <option name="every" title="Roll over every" default="1d">
    How often to roll over, as in 1h or 1d; or never, to leave it to “millrace turn”.
  </option>
  <option name="view" title="View">The name of the view. Unset, it is the target's with _now after it.</option>
  <option name="insert-only" title="Insert only" type="boolean">
    Cycles only insert, a row for each change. The view shows the newest of each key, and the rollover
    drops the others.
  </option>
  <side every="every" view="view"/>

  <lua><![CDATA[
    due = side and side.changes or changes
    update = "UPDATE " .. due.update_tables .. "\nSET " .. list(target.values, "$assigned = $new")
      .. due.set_own .. due.update_from .. "\nWHERE " .. (due.updated or "")
  ]]></lua>

  <step name="Create the target" when="set-up">
    <sql><![CDATA[<%= target.create %>]]></sql>
  </step>

  <step name="Create the side table" when="set-up" pass="full" if="side">
    <sql><![CDATA[<%= side.create %>]]></sql>
  </step>

  <!-- Replacing a view locks its readers out, so one that is right is left alone. -->
  <step name="Create the view" when="set-up" if="side and side.view.outdated">
    <sql><![CDATA[
      <% if target.technology == "sqlite" or target.technology == "postgresql" and side.view.shrinks then %>
      DROP VIEW IF EXISTS <%= side.view.name %>;
      CREATE VIEW <%= side.view.name %> AS
      <% else %>
      CREATE OR REPLACE VIEW <%= side.view.name %> AS
      <% end %>
      <%= side.view.query %>
    ]]></sql>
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

  <step name="Drop what the changes supersede" when="later" if="side and not option['insert-only']">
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
</module>
