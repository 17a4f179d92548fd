/** Neither may be taken by ssh for an option, nor by a ProxyCommand for shell syntax. */
export const isUser = (text: string): boolean => /^\w[\w.@\\-]*\$?$/.test(text);
export const isHost = (text: string): boolean => /^(\w[\w.@\\-]*@)?[\w:][\w.:%-]*$/.test(text);
