/* Compiling a data file into the library. */
#ifndef SPKV_PLATFORM_EMBED_FILE_H
#define SPKV_PLATFORM_EMBED_FILE_H

#include "data_files.h"

#define QUOTE(text) #text
#define QUOTE_EXPANDED(text) QUOTE(text)
#define ASM_SYMBOL(name) QUOTE_EXPANDED(__USER_LABEL_PREFIX__) #name

#if defined(__APPLE__)
#define ASM_READ_ONLY ".pushsection __TEXT,__const\n"
#define ASM_RESTORE ".popsection\n"
#elif defined(_WIN32)
#define ASM_READ_ONLY ".section .rdata,\"dr\"\n"
#define ASM_RESTORE ".text\n"
#else
#define ASM_READ_ONLY ".pushsection .rodata\n"
#define ASM_RESTORE ".popsection\n"
#endif

#ifdef _WIN32
#define LOCAL_DATA
#else
#define LOCAL_DATA __attribute__((visibility("hidden")))
#endif

/* Defines `name` and `name_end`, local to the source file, around the contents of `path`. */
#define EMBED_FILE(name, path)                                                                     \
    __asm__(ASM_READ_ONLY ".balign 64\n" ASM_SYMBOL(name) ":\n.incbin \"" path "\"\n" ASM_SYMBOL(  \
        name##_end) ":\n.balign 4\n" ASM_RESTORE);                                                 \
    extern LOCAL_DATA const unsigned char name[], name##_end[] /* NOLINT: these are declarators */

#endif
