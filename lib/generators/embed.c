/* embed NAME INPUT OUTPUT: writes a file's bytes as the C that platform/embed_file.h declares.
 * They go eight to a number, which compiles ten times as fast as one to a number. */
#include <stdio.h>
#include <stdlib.h>

static int fail(const char *path) {
    perror(path);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: embed NAME INPUT OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *in = fopen(argv[2], "rb");
    if (!in) return fail(argv[2]);
    FILE *out = fopen(argv[3], "w");
    if (!out) return fail(argv[3]);

    fprintf(out, "#include \"platform/embed_file.h\"\nEMBEDDED_FILE(%s);\n", argv[1]);
    fprintf(out, "_Alignas(64) const uint64_t spkv_data_%s[] = {", argv[1]);
    unsigned char bytes[8];
    unsigned long size = 0;
    for (size_t got; (got = fread(bytes, 1, sizeof bytes, in)) > 0; size += (unsigned long)got) {
        unsigned long long word = 0;
        for (size_t i = 0; i < got; i++) word |= (unsigned long long)bytes[i] << 8 * i;
        fprintf(out, "%s0x%llx,", size % 40 ? "" : "\n", word);
    }
    fprintf(out, "};\nconst size_t spkv_data_%s_size = %lu;\n", argv[1], size);
    if (ferror(in) || fclose(in) != 0) return fail(argv[2]);
    return ferror(out) || fclose(out) != 0 ? fail(argv[3]) : EXIT_SUCCESS;
}
