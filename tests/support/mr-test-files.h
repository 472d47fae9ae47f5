/* Scratch folders and public data for tests. */
#pragma once

#include <gio/gio.h>

/* The path of a scratch folder, which is removed with its contents when freed. */
typedef char MrTestFolder;

MrTestFolder *mr_test_folder_new (void);
void mr_test_folder_free (MrTestFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestFolder, mr_test_folder_free)
/* Puts scratch folders where commits cost nothing, if there is such a place. Call it first. */
void mr_test_keep_folders_in_memory (void);

/* Writes @contents (@length -1: up to its NUL) to @name in @folder, making parent folders. */
void mr_test_write (const char *folder, const char *name, const char *contents, gssize length);
/* Returns: (transfer full): the contents of @name in @folder. */
char *mr_test_read (const char *folder, const char *name);

/* Returns: (transfer full) (nullable): the path of @name in the public data, which lies in
 * $MILLRACE_TEST_DATA or in ../shared/data beside the checkout. Where it is absent, marks the test
 * as skipped and returns NULL. */
char *mr_test_dup_data_path (const char *name);

/* Asserts that @error is set and that its message holds @text. */
#define mr_assert_error_has(error, text)                                                           \
  mr_test_assert_contains ((error) != NULL ? (error)->message : "(no error)", (text), G_STRLOC)
#define mr_assert_contains(haystack, text) mr_test_assert_contains ((haystack), (text), G_STRLOC)
void mr_test_assert_contains (const char *haystack, const char *text, const char *place);
