/** The bundler turns a shell script into its text. */
declare module '*.sh?raw' {
  const text: string;
  export default text;
}
