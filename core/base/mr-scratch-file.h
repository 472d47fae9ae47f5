/* Room on disk for what memory should not hold. */
#pragma once

#include <stdio.h>

/* Returns: (nullable): a file without a name, in the folder for temporary files, to write and read.
 * With NULL, errno tells why. */
FILE *mr_scratch_file_open (void);

/* For a folder that this process made. Both remove what they can, and follow no link. */
void mr_scratch_folder_empty (const char *folder);
void mr_scratch_folder_remove (const char *folder);
