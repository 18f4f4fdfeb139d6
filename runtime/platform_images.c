/* The live frames, for a backtrace, and the segments and symbols of an ELF image. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform.h"

/* glibc loads the unwinder only at this call, so a program that does not fail never pays for it. */
size_t lam_platform_live_frames(void **addresses, size_t most) { return (size_t)backtrace(addresses, (int)most); }

struct segment {
    uintptr_t start, end;
    /* Of its image. */
    uintptr_t bias;
    const char *path;
};

/* On entry, `start` is the address to look for. */
static int match_segment(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct segment *found = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type != PT_LOAD || found->start - start >= part->p_memsz) continue;
        const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
        *found = (struct segment){start, start + part->p_memsz, info->dlpi_addr, path};
        return 1;
    }
    return 0;
}

/* It has no path, and is empty, if no image holds the address. */
static struct segment segment_at(const void *address) {
    struct segment found = {.start = (uintptr_t)address, .end = (uintptr_t)address};
    dl_iterate_phdr(match_segment, &found);
    return found;
}

int lam_platform_is_constant(const void *start, size_t size) {
    static uintptr_t first, end;
    if (!__atomic_load_n(&end, __ATOMIC_ACQUIRE)) {
        struct segment constants = segment_at("a literal");
        __atomic_store_n(&first, constants.start, __ATOMIC_RELAXED);
        __atomic_store_n(&end, constants.end, __ATOMIC_RELEASE);
    }
    return (uintptr_t)start >= __atomic_load_n(&first, __ATOMIC_RELAXED)
        && (uintptr_t)start + size <= __atomic_load_n(&end, __ATOMIC_RELAXED);
}

static struct lam_extent extent_of(const struct dl_phdr_info *info) {
    struct lam_extent extent = {0, 0};
    /* The parts are in the order of their addresses. */
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD) continue;
        if (!extent.high) extent.low = info->dlpi_addr + part->p_vaddr;
        extent.high = info->dlpi_addr + part->p_vaddr + part->p_memsz;
    }
    return extent;
}

struct extent_search {
    const void *address;
    struct lam_extent *extent;
    _Bool came_with_program;
};

/* The list starts with the program. All from there to the loader itself came with the program. */
static int match_extent(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct extent_search *search = data;
    uintptr_t loader = getauxval(AT_BASE);
    if (info->dlpi_phdr == (const void *)getauxval(AT_PHDR)) search->came_with_program = 1;
    else if (!loader || info->dlpi_addr == loader) search->came_with_program = 0;
    *search->extent = extent_of(info);
    return lam_extent_holds(*search->extent, search->address);
}

int lam_platform_find_loaded_image(const void *address, struct lam_extent *extent) {
    struct extent_search search = {address, extent, 0};
    return dl_iterate_phdr(match_extent, &search) && !search.came_with_program;
}

static int holds_section(size_t file_size, const ElfW(Shdr) *section) {
    return section->sh_offset <= file_size && section->sh_size <= file_size - section->sh_offset;
}

int lam_platform_open_image(const void *address, struct lam_image *image) {
    struct segment segment = segment_at(address);
    if (!segment.path || !realpath(segment.path, image->path)) return 0;
    image->bias = segment.bias;
    int descriptor = open(image->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) return 0;
    size_t size = (size_t)status.st_size;
    const char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);

    const ElfW(Ehdr) *header = (const void *)file;
    if (file == MAP_FAILED || size < sizeof *header || memcmp(file, ELFMAG, SELFMAG) != 0) return 0;
    size_t count = header->e_shnum;
    if (header->e_shoff + count * sizeof(ElfW(Shdr)) > size || header->e_shstrndx >= count) return 0;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff), *titles = &sections[header->e_shstrndx];
    if (!holds_section(size, titles)) return 0;
    for (const ElfW(Shdr) *section = sections; section < sections + count; section++) {
        image->has_lines |= strcmp(file + titles->sh_offset + section->sh_name, ".debug_line") == 0;
        if (section->sh_type != SHT_SYMTAB || section->sh_link >= count) continue;
        if (!holds_section(size, section) || !holds_section(size, &sections[section->sh_link])) return 0;
        image->symbols = file + section->sh_offset;
        image->symbol_count = section->sh_size / sizeof(ElfW(Sym));
        image->names = file + sections[section->sh_link].sh_offset;
    }
    return image->symbols != NULL;
}

const char *lam_platform_function_at(const struct lam_image *image, uintptr_t address, uintptr_t *start) {
    const ElfW(Sym) *symbol = image->symbols, *end = symbol + image->symbol_count;
    for (; symbol < end; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || address - symbol->st_value >= symbol->st_size) continue;
        *start = symbol->st_value;
        return image->names + symbol->st_name;
    }
    return NULL;
}

FILE *lam_platform_read_program(char *const *arguments) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!error) return fdopen(ends[0], "r");
    close(ends[0]);
    return NULL;
}
