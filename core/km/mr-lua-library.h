/* All that a template can call. Private to this folder. */
#pragma once

#include <glib.h>
#include <lua.h>

/* In a metatable: a table whose keys are fields that only __index gives so far. */
#define MR_LUA_WAITING "waiting"

/* Pushes the table of allowed globals, none of which a template can alter. It may raise. */
void mr_lua_push_library (lua_State *lua);

/* Returns: the string, number or boolean at @index as text, which replaces it on the stack; NULL
 * for any other value. */
const char *mr_lua_to_text (lua_State *lua, int index, size_t *out_length);

/* Returns: (nullable): the message, if the error at @index was raised by fail(). */
const char *mr_lua_get_refusal (lua_State *lua, int index);
