#include "km/mr-lua-library.h"

#include <glib/gi18n.h>
#include <lauxlib.h>
#include <lualib.h>

#define REFUSAL "refusal"

/* The instruction limit does not reach into C. So whatever could loop there without allocating is
 * left out (patterns, table.move) or wrapped in Lua here. A table can claim a length far beyond
 * what it holds, hence sized(). The order of pairs() is fixed, so that a plan repeats. */
static const char prelude[] =
    "local own, seal = ...\n"
    "local type, next, error, string, table = type, next, error, string, table\n"
    "local function pick (from, names)\n"
    "  local to = {}\n"
    "  for name in string.gmatch (names, '%w+') do to[name] = from[name] end\n"
    "  return to\n"
    "end\n"
    "local function sized (t)\n"
    "  if #t > 1000000 then error ('the table is too long') end\n"
    "  return t\n"
    "end\n"
    "local function sort (t, less)\n"
    "  table.sort (sized (t), function (a, b)\n"
    "    if less then return less (a, b) end\n"
    "    if type (a) == 'string' and type (b) == 'string' then return own.before (a, b) end\n"
    "    return a < b\n"
    "  end)\n"
    "end\n"
    "local g = pick (_G, 'assert error ipairs select tonumber tostring type')\n"
    "g.list, g.literal, g.fail = own.list, own.literal, own.fail\n"
    "function g.pairs (t)\n"
    "  local keys, i = {}, 0\n"
    "  for key in next, (getmetatable (t) or {})." MR_LUA_WAITING " or {} do local _ = t[key] end\n"
    "  for key in next, t do keys[#keys + 1] = key end\n"
    "  sort (keys, function (a, b)\n"
    "    if type (a) ~= type (b) then return own.before (type (a), type (b)) end\n"
    "    if type (a) == 'number' then return a < b end\n"
    "    return own.before (tostring (a), tostring (b))\n"
    "  end)\n"
    "  return function () i = i + 1; return keys[i], t[keys[i]] end\n"
    "end\n"
    "local s = pick (string, 'byte char format len lower reverse sub upper')\n"
    "s.find, s.replace = own.find, own.replace\n"
    "s.gsub, s.gmatch, s.match = own.no_patterns, own.no_patterns, own.no_patterns\n"
    "function s.rep (text, n, separator)\n"
    "  if text == '' and (separator or '') == '' then return '' end\n"
    "  return string.rep (text, n, separator)\n"
    "end\n"
    "local t = pick (table, 'concat pack unpack')\n"
    "t.sort = sort\n"
    "function t.insert (list, ...) return table.insert (sized (list), ...) end\n"
    "function t.remove (list, ...) return table.remove (sized (list), ...) end\n"
    "getmetatable ('').__index = s\n"
    "g.string, g.table = seal (s), seal (t)\n"
    "g.math = seal (pick (math, 'abs ceil floor fmod huge max maxinteger min mininteger '\n"
    "                           .. 'tointeger type'))\n"
    "return g\n";

const char *
mr_lua_to_text (lua_State *lua, int index, size_t *out_length)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  index = lua_absindex (lua, index);
  if (lua_isboolean (lua, index))
    {
      lua_pushstring (lua, lua_toboolean (lua, index) ? "true" : "false");
      lua_replace (lua, index);
    }
  else if (lua_type (lua, index) == LUA_TNUMBER && !lua_isinteger (lua, index))
    {
      /* Lua would write the locale's decimal mark, which is not SQL. */
      double value = lua_tonumber (lua, index);

      if (g_ascii_strtod (g_ascii_formatd (number, sizeof number, "%.15g", value), NULL) != value)
        g_ascii_dtostr (number, sizeof number, value);
      lua_pushstring (lua, number);
      lua_replace (lua, index);
    }
  return lua_tolstring (lua, index, out_length);
}

/* Adds the field of the item at @item, or the item itself. */
static void
add_field (lua_State *lua, luaL_Buffer *buffer, int item, const char *name, size_t length)
{
  lua_pushlstring (lua, name, length);
  if (lua_istable (lua, item))
    lua_rawget (lua, item);
  else if (strcmp (lua_tostring (lua, -1), "item") == 0)
    lua_copy (lua, item, -1);
  else
    luaL_error (lua, _ ("list() has plain items here, so write $item in place of $%s"),
                lua_tostring (lua, -1));

  if (mr_lua_to_text (lua, -1, NULL) == NULL)
    luaL_error (lua, _ ("an item of list() has no text in its field “%s”"),
                lua_pushlstring (lua, name, length));
  luaL_addvalue (buffer);
}

static void
add_pattern (lua_State *lua, luaL_Buffer *buffer, int item, const char *pattern)
{
  const char *dollar;

  while ((dollar = strchr (pattern, '$')) != NULL)
    {
      gboolean braced = dollar[1] == '{';
      const char *name = dollar + 1 + braced;
      size_t length = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

      luaL_addlstring (buffer, pattern, (size_t) (dollar - pattern));
      if (length == 0 || g_ascii_isdigit (*name) || (braced && name[length] != '}'))
        {
          luaL_addchar (buffer, '$');
          pattern = dollar + 1 + (dollar[1] == '$');
          continue;
        }
      add_field (lua, buffer, item, name, length);
      pattern = name + length + braced;
    }
  luaL_addstring (buffer, pattern);
}

static int
library_list (lua_State *lua)
{
  const int item = 4;
  const char *pattern = luaL_optstring (lua, 2, "$item");
  const char *separator = luaL_optstring (lua, 3, ", ");
  lua_Integer count;
  luaL_Buffer buffer;

  luaL_checktype (lua, 1, LUA_TTABLE);
  count = (lua_Integer) lua_rawlen (lua, 1);
  /* Fields that are empty add nothing, so the memory cap alone would not end this loop. */
  if ((double) count * (double) (strlen (pattern) + 1) > 1e8)
    return luaL_error (lua, "%s", _ ("the result of list() would be too long"));

  lua_settop (lua, item);
  luaL_buffinit (lua, &buffer);
  for (lua_Integer i = 1; i <= count; i++)
    {
      if (lua_rawgeti (lua, 1, i) == LUA_TNIL)
        return luaL_error (lua, "%s", _ ("an item of list() is nil"));
      lua_replace (lua, item);
      if (i > 1)
        luaL_addstring (&buffer, separator);
      add_pattern (lua, &buffer, item, pattern);
    }
  luaL_pushresult (&buffer);
  return 1;
}

/* Adds the string at index 1 with each @old made @new. */
static void
add_replaced (lua_State *lua, luaL_Buffer *buffer, const char *old, const char *new)
{
  size_t length, old_length = strlen (old);
  const char *text = lua_tolstring (lua, 1, &length);
  const char *end = text + length;
  const char *found;

  while ((found = memmem (text, (size_t) (end - text), old, old_length)) != NULL)
    {
      luaL_addlstring (buffer, text, (size_t) (found - text));
      luaL_addstring (buffer, new);
      text = found + old_length;
    }
  luaL_addlstring (buffer, text, (size_t) (end - text));
}

static int
library_literal (lua_State *lua)
{
  luaL_Buffer buffer;

  luaL_argexpected (lua, mr_lua_to_text (lua, 1, NULL) != NULL, 1, "string");
  luaL_buffinit (lua, &buffer);
  luaL_addchar (&buffer, '\'');
  add_replaced (lua, &buffer, "'", "''");
  luaL_addchar (&buffer, '\'');
  luaL_pushresult (&buffer);
  return 1;
}

static int
library_replace (lua_State *lua)
{
  const char *old = luaL_checkstring (lua, 2);
  const char *new = luaL_checkstring (lua, 3);
  luaL_Buffer buffer;

  luaL_checkstring (lua, 1);
  luaL_argcheck (lua, *old != '\0', 2, _ ("it is empty"));
  luaL_buffinit (lua, &buffer);
  add_replaced (lua, &buffer, old, new);
  luaL_pushresult (&buffer);
  return 1;
}

static int
library_find (lua_State *lua)
{
  size_t length, part_length;
  const char *text = luaL_checklstring (lua, 1, &length);
  const char *part = luaL_checklstring (lua, 2, &part_length);
  lua_Integer start = luaL_optinteger (lua, 3, 1);
  const char *found = NULL;

  luaL_argcheck (lua, start >= 1, 3, _ ("it must be 1 or more"));
  if ((size_t) start - 1 <= length)
    found = memmem (text + start - 1, length - (size_t) (start - 1), part, part_length);
  if (found == NULL)
    {
      lua_pushnil (lua);
      return 1;
    }
  lua_pushinteger (lua, found - text + 1);
  lua_pushinteger (lua, found - text + (lua_Integer) part_length);
  return 2;
}

static int
library_no_patterns (lua_State *lua)
{
  return luaL_error (lua, "%s",
                     _ ("templates have no string patterns; use find or replace, "
                        "which take plain text"));
}

static int
library_before (lua_State *lua)
{
  lua_pushboolean (lua, strcmp (luaL_checkstring (lua, 1), luaL_checkstring (lua, 2)) < 0);
  return 1;
}

static int
library_fail (lua_State *lua)
{
  size_t length;
  const char *message = luaL_checklstring (lua, 1, &length);

  memcpy (lua_newuserdatauv (lua, length + 1, 0), message, length + 1);
  luaL_setmetatable (lua, REFUSAL);
  return lua_error (lua);
}

const char *
mr_lua_get_refusal (lua_State *lua, int index)
{
  return luaL_testudata (lua, index, REFUSAL);
}

static int
refuse_change (lua_State *lua)
{
  return luaL_error (lua, "%s", _ ("the built-in libraries cannot be changed"));
}

/* Returns a view of a table that cannot be written through. Unlike an empty table with a
 * metatable, a userdata gives the functions of the table library nothing to write into. */
static int
library_seal (lua_State *lua)
{
  lua_newuserdatauv (lua, 0, 0);
  lua_createtable (lua, 0, 2);
  lua_pushvalue (lua, 1);
  lua_setfield (lua, -2, "__index");
  lua_pushcfunction (lua, refuse_change);
  lua_setfield (lua, -2, "__newindex");
  lua_setmetatable (lua, -2);
  return 1;
}

void
mr_lua_push_library (lua_State *lua)
{
  static const luaL_Reg standard[] = {
    { LUA_GNAME, luaopen_base },
    { LUA_STRLIBNAME, luaopen_string },
    { LUA_TABLIBNAME, luaopen_table },
    { LUA_MATHLIBNAME, luaopen_math },
  };
  static const luaL_Reg own[] = {
    { "list", library_list },       { "literal", library_literal },
    { "fail", library_fail },       { "find", library_find },
    { "replace", library_replace }, { "no_patterns", library_no_patterns },
    { "before", library_before },   { NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (standard); i++)
    {
      luaL_requiref (lua, standard[i].name, standard[i].func, TRUE);
      lua_pop (lua, 1);
    }
  luaL_newmetatable (lua, REFUSAL);
  lua_pop (lua, 1);

  if (luaL_loadbufferx (lua, prelude, sizeof prelude - 1, "=library", "t") != LUA_OK)
    lua_error (lua);
  lua_newtable (lua);
  luaL_setfuncs (lua, own, 0);
  lua_pushcfunction (lua, library_seal);
  lua_call (lua, 2, 1);
}
