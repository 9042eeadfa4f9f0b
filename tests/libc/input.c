// Standard input, which is this file.
#include <stdio.h>

int main(void) {
    char line[16];
    int number;
    printf("%c\n", getchar());
    printf("%d\n", scanf("%d", &number));
    printf("%d %s\n", scanf("/ %7s", line), line);
    printf("%d %d\n", ungetc('7', stdin), ungetc(EOF, stdin));
    printf("%d\n", fscanf(stdin, "%d", &number));
    printf("%d %d\n", number, fgets(line, 1, stdin) == line);
    printf("%zu %.6s\n", fread(line, 2, 3, stdin), line);
    while (fgets(line, sizeof line, stdin)) printf("[%s] %d\n", line, feof(stdin));
    printf("%d %d %d\n", getc(stdin), scanf("%d", &number), feof(stdin));
    ungetc('x', stdin);
    printf("%d\n", feof(stdin));
    printf("%d\n", putc(fgetc(stdin), stdout));
    printf("%d %d %zu\n", puts("a"), fputs("bc", stdout), fwrite("defg", 2, 2, stdout));
}
