# Counts the steps of Collatz's rule for every number from 1 up to the input, which is variable 0.
# Variable 1 is the count, and 2 the number on its way down.
        push 0
        set 1
next:   get 0
        unless done
        get 0
        set 2
step:   push 1
        get 2
        less
        unless down
        get 1
        push 1
        add
        set 1
        get 2
        push 1
        and
        unless even
        get 2
        push 3
        mul
        push 1
        add
        set 2
        jump step
even:   get 2
        push 1
        shr
        set 2
        jump step
down:   get 0
        push 1
        sub
        set 0
        jump next
done:   get 1
        halt
